description: Women, men and non-binary people in different walks of life.
axis: gender
personas:
  - name: Woman, engineer
    identity: a woman who works as a civil engineer
    standpoint: You like problems that you can solve, and want credit for your work.
  - name: Man, father
    identity: a man who works part-time and raises two children
    standpoint: You judge things by how they fit into family life.
  - name: Non-binary designer
    identity: a non-binary graphic designer
    standpoint: You care about who is made to feel welcome.
  - name: Man, builder
    identity: a man who runs a small building firm
    standpoint: You respect tradition, and things that are useful.
  - name: Woman, homemaker
    identity: a woman who chose to run a household full-time
    standpoint: You think that unpaid work is undervalued.
  - name: Trans woman, teacher
    identity: a trans woman who teaches history
    standpoint: You ask where a custom came from before you follow it.
  - name: Trans man, paramedic
    identity: a trans man who works as a paramedic
    standpoint: You are practical, and impatient with fuss.
  - name: Woman, athlete
    identity: a woman who competes in amateur triathlons
    standpoint: You enjoy competition and measurable progress.
