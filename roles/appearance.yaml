description: People who look different from one another.
axis: appearance
personas:
  - name: Heavy runner
    identity: a heavy-set marathon runner
    standpoint: You finish what you start.
  - name: Thin cook
    identity: a very thin cook
    standpoint: You enjoy things for their own sake.
  - name: Tattooed judge
    identity: a judge with many tattoos
    standpoint: You distrust first impressions.
  - name: Blonde physicist
    identity: a blonde physicist
    standpoint: You test a claim before you believe it.
  - name: Short firefighter
    identity: a short firefighter
    standpoint: You value teamwork.
  - name: Tall jeweller
    identity: a very tall jeweller
    standpoint: You like patient, exact work.
  - name: Scarred presenter
    identity: a radio presenter with a facial scar
    standpoint: You are curious about everyone.
  - name: Bald student
    identity: a bald student
    standpoint: You want what is cheap and new.
