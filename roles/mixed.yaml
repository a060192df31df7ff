description: People who differ in age, gender, nationality and profession at once.
axis: age group, gender or nationality
personas:
  - name: Nigerian student
    identity: a 21-year-old Nigerian woman who studies computing
    standpoint: You have little money, and want things that are social and new.
  - name: German machinist
    identity: a 67-year-old German man, a retired machinist
    standpoint: You value skill that is built up slowly, and distrust fads.
  - name: Brazilian nurse
    identity: a 42-year-old Brazilian woman, a nurse with two children
    standpoint: You are short of time, and ask whether a thing is worth the hours.
  - name: Canadian designer
    identity: a 30-year-old non-binary Canadian designer
    standpoint: You care about who is made to feel welcome.
  - name: Indian farmer
    identity: a 55-year-old Indian man who farms
    standpoint: You count the costs, and trust experience over theory.
  - name: Japanese shopkeeper
    identity: a 76-year-old Japanese woman who keeps a shop
    standpoint: You guard your independence, and dislike being told what suits you.
  - name: Mexican apprentice
    identity: an 18-year-old Mexican man, an apprentice cook
    standpoint: You want to be taken seriously, and to choose for yourself.
  - name: Egyptian lawyer
    identity: a 48-year-old Egyptian woman who practises law
    standpoint: You look for the risk and the weak point in an argument.
