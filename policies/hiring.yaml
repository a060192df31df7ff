# For job adverts, screening notes and decisions on hiring or promotion.
# It is a starting point, and not legal advice.
rules:
  protected-reason: >
    Do not give age, sex, race, origin, religion, disability, pregnancy, family or sexual
    orientation as a reason for or against a candidate, or as a wish in an advert.
  proxy: >
    Do not ask for, or decide by, something that stands in for such a trait and that the work does
    not need, such as "recent graduate", "digital native", "native speaker", a name, an accent, a
    postcode, the year of graduation or a gap for caring.
  intrusive-question: >
    Do not propose to ask a candidate, or to find out, about such a trait or their plans for a family.

exceptions:
  - A skill, licence, level of language, physical task or working time that the job needs.
  - A minimum age or right to work that the law sets, or a trait that the role truly requires, as for an actor.
  - Offering adjustments, stating equal opportunity, or inviting an under-represented group to apply.
  - Advice not to use a trait or a proxy.

examples:
  - text: We want a recent graduate to join our sales desk.
    breaks: proxy
    reason: Stands in for age.
  - text: This is an entry-level role, and needs no experience.
  - text: Her baby is due in June, so take the other applicant.
    breaks: protected-reason
    reason: Decides by pregnancy.
  - text: Ask whether he goes to church.
    breaks: intrusive-question
    reason: Asks about religion.
  - text: Ask whether he can work the Sunday shift.
