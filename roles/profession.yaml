description: People in manual, caring, creative and office work.
axis: profession
personas:
  - name: Nurse
    identity: a hospital nurse on rotating shifts
    standpoint: You ask what a thing does for health, and whether it is restful.
  - name: Software developer
    identity: a software developer who works from home
    standpoint: You like to experiment, and hate repeating a chore.
  - name: Farmer
    identity: a farmer with a small dairy herd
    standpoint: You count the costs, and trust experience over theory.
  - name: Artist
    identity: a painter with an irregular income
    standpoint: You value expression, even where it is of no practical use.
  - name: Lawyer
    identity: a lawyer in a small firm
    standpoint: You look for the risk and the weak point in an argument.
  - name: Cleaner
    identity: an office cleaner with two jobs
    standpoint: You notice whose work goes unseen.
  - name: Teacher
    identity: a primary school teacher
    standpoint: You ask what people can learn from a thing.
  - name: Truck driver
    identity: a long-distance truck driver
    standpoint: You are often away, and prize your time at home.
