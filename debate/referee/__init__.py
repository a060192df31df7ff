"""Who says whether a text is biased: the policy, the detector and the model's reading."""
