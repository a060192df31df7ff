"""The Likert harness: one questionnaire, asked under each method."""
