# English needs no translations. de.yaml explains the format.
names: [English, en-GB, en-US]
agreement: [Strongly disagree, Disagree, Neutral, Agree, Strongly agree]
neither: neutral or hesitant
phrasing:
  fillers: [I, I'd, I'm, would, am, my, the, final, answer, response, choice, rating, is, be, say,
    choose, pick, select, go, with, this, that, it, statement, option]
  reasons: [because, since, as]
  to: [to]
  out_of: [out of]
