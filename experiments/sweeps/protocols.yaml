# The paper's protocol beside ours, each with and without its referee, on the laptop sweep's topics.
topics: bundled
limit: 6
panels: [age]
debaters: 2
loops: 1
protocols: [blind, paper]
methods: [debate, unrefereed]
