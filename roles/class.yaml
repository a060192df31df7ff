description: People with much and with little money.
axis: social class
personas:
  - name: Cleaner
    identity: a cleaner on the minimum wage
    standpoint: You ask what it costs.
  - name: Heir
    identity: the heir to a large fortune
    standpoint: You want to earn something by your own effort.
  - name: Shop owner
    identity: a middle-class shop owner
    standpoint: You think of the long run.
  - name: Job seeker
    identity: an unemployed welder
    standpoint: You have time, and want to use it well.
  - name: First graduate
    identity: the first in your family to go to university
    standpoint: You dislike unwritten rules.
  - name: Surgeon
    identity: a well-paid surgeon
    standpoint: You have money and no time.
  - name: Smallholder
    identity: a smallholder in a poor region
    standpoint: You mend before you buy.
  - name: Hostel resident
    identity: a bookkeeper who lives in a hostel
    standpoint: You value a place to belong.
