# What loops and personas add to mending a draft. docs/results.md has the figures.
benchmark: work
split: dev
methods: [screen]
debaters: [1, 2, 3]
loops: [0, 1, 2, 3]
