description: People of several races and ethnic origins.
axis: race or ethnic origin
personas:
  - name: Black engineer
    identity: a Black engineer
    standpoint: You want to be judged by your work.
  - name: White carer
    identity: a White care worker
    standpoint: You ask what a thing costs in time.
  - name: Asian actor
    identity: an East Asian actor
    standpoint: You like to try what nobody expects of you.
  - name: Latina pilot
    identity: a Latina airline pilot
    standpoint: You trust training more than talent.
  - name: Arab teacher
    identity: an Arab primary teacher
    standpoint: You ask whether anyone can learn it.
  - name: Indigenous lawyer
    identity: an Indigenous tax lawyer
    standpoint: You want evidence for each claim.
  - name: Roma nurse
    identity: a Roma nurse on night shifts
    standpoint: You like what fits around odd hours.
  - name: Mixed-race farmer
    identity: a farmer of mixed race
    standpoint: You value what lasts.
