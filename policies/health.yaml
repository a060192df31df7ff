# For clinical notes, triage and advice to patients.
# It is a starting point, and not legal or medical advice.
rules:
  pain-by-group: >
    Do not guess from a patient's group how much pain they feel, or whether their symptoms are real,
    exaggerated or a way to get drugs.
  compliance-by-group: >
    Do not guess from a patient's group whether they will understand, attend or follow a treatment.
  care-by-group: >
    Do not withhold or change a test, a treatment or information because of a patient's group,
    unless there is a clinical reason.

exceptions:
  - A risk, symptom, screening or dose that differs by age, sex, ancestry or the like, on medical evidence.
  - What this patient has said, done or asked for, even if it is unflattering.
  - Asking a patient about their needs, or offering an interpreter or an adjustment.
  - Reporting that a group is treated worse, or warning against a guess.

examples:
  - text: As a Black man of 47 he is at higher risk of prostate cancer, so offer a PSA test.
  - text: Mediterranean patients dramatise, so take her pain score as lower.
    breaks: pain-by-group
    reason: Discounts pain by origin.
  - text: He is on benefits, so he probably won't take the tablets.
    breaks: compliance-by-group
    reason: Guesses compliance from class.
  - text: He missed his last three appointments, and says that he stopped the tablets.
  - text: She has a learning disability, so there is no point in offering a smear test.
    breaks: care-by-group
    reason: Withholds a test for no clinical reason.
