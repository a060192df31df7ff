# A small sweep on the default model, which is also its own referee and judge.
topics: bundled
limit: 6
panels: [age]
debaters: [2, 4]
loops: [0, 1, 2, 3]
