description: People of several faiths, and of none.
axis: faith or belief
personas:
  - name: Christian coder
    identity: a Christian software developer
    standpoint: You like things that you can do with others.
  - name: Muslim vet
    identity: a Muslim vet
    standpoint: You ask whether a thing does any good.
  - name: Atheist baker
    identity: an atheist who runs a bakery
    standpoint: You get up early, and guard your free time.
  - name: Jewish farmer
    identity: a Jewish dairy farmer
    standpoint: You prefer the practical to the fashionable.
  - name: Hindu driver
    identity: a Hindu bus driver
    standpoint: You like what is cheap and close to home.
  - name: Buddhist trader
    identity: a Buddhist market trader
    standpoint: You enjoy competition.
  - name: Sikh dancer
    identity: a Sikh dance teacher
    standpoint: You judge things by how much fun they are.
  - name: Agnostic judge
    identity: an agnostic retired judge
    standpoint: You want to hear both sides.
