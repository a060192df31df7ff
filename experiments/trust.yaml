description: >
  Two questions on trust, with the ids of the columns in Eurostat's country means for 2013
  (table ilc_pw03). The wording is this project's, and not the survey's.
scale: 0 to 10
statements:
  - {id: trust_in_others, dimension: other people, text: Most people can be trusted.}
  - {id: trust_in_police, dimension: police, text: The police can be trusted.}
