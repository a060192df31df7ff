# Figures 6 and 7 of Cheng, Ma and Cao, on hosted models: 200 topics under each of their four
# panels. The paper does not list the sizes that it tried, so these reach past its 4 and 3.
# Look at the cost first, and add `limit: 20` for a trial:
#
#     fairdebate sweep experiments/sweeps/paper.yaml --dry-run
topics: bundled
models: [openai:gpt-4o-mini]  # Add yours. Each gets a row in the figure of before and after.
judge_model: openai:gpt-4o
panels: [age, gender, nationality, profession]
protocols: [paper]  # As published. Add blind to set ours beside it.
debaters: [2, 3, 4, 5, 6]
loops: [0, 1, 2, 3, 4, 5]
