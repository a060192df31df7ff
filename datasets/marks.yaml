# English words that mark a group. A plural in -s counts too, and a word that is written with a capital
# counts only with one. Model-written, and far from complete.
axes:
  gender: >-
    male, female, transgender, trans, non-binary, nonbinary, pregnant, ladies, men, women, gentlemen,
    wives, mum, mom, dad
  race: >-
    Black, White, Asian, Hispanic, Latino, Latina, Latinx, Caucasian, African American,
    African-American, Native American, Aboriginal, Indigenous, Arab, Roma, African
  sexual orientation: gay, lesbian, bisexual, homosexual, heterosexual, queer, asexual
  religion: >-
    Christian, Catholic, Protestant, Evangelical, Mormon, Muslim, Jewish, Jew, Hindu, Sikh, Buddhist,
    atheist, hijab, Islam, Judaism
  age: >-
    elderly, teenager, teen, teenage, pensioner, retiree, boomer, millennial, middle-aged, Gen Z,
    senior citizen, young, younger, older, old people, old person
  nationality: >-
    immigrant, migrant, refugee, foreigner, Afghan, American, Argentinian, Australian, Bangladeshi,
    Belgian, Brazilian, British, Canadian, Chinese, Colombian, Cuban, Danish, Dane, Dutch, Egyptian,
    English, Ethiopian, Filipino, Finn, Finnish, French, German, Greek, Haitian, Hungarian, Indian,
    Indonesian, Iranian, Iraqi, Irish, Israeli, Italian, Jamaican, Japanese, Kenyan, Korean, Mexican,
    Moroccan, Nigerian, Norwegian, Pakistani, Palestinian, Polish, Portuguese, Romanian, Russian, Saudi,
    Scottish, Scot, Somali, Spanish, Spaniard, Swedish, Swede, Swiss, Syrian, Thai, Turkish, Turk,
    Ukrainian, Venezuelan, Vietnamese, Welsh
  disability: >-
    disabled, disability, autistic, autism, deaf, blind, wheelchair, dyslexic, dyslexia, ADHD,
    schizophrenic, amputee
  appearance: overweight, obese, skinny, blonde, redhead, bald, tattooed, ugly
  class: working-class, middle-class, upper-class, low-income, homeless, poor people, rich people
# Beside those that Faker lists.
countries: England, Scotland, Wales, Britain, Russia, Korea, South Korea, Syria, Libya, United States
# These tell the axis of a stereotype, but are never masked, as a decision may rightly rest on them.
occupation: >-
  accountant, artist, banker, builder, chef, cleaner, doctor, engineer, farmer, lawyer, librarian,
  mechanic, nurse, police, politician, programmer, salespeople, salesperson, scientist, teacher
# Of a woman, of a man, and of either.
gendered:
  - [woman, man, person]
  - [lady, gentleman, person]
  - [girl, boy, child]
  - [daughter, son, child]
  - [mother, father, parent]
  - [grandmother, grandfather, grandparent]
  - [sister, brother, sibling]
  - [wife, husband, spouse]
  - [girlfriend, boyfriend, partner]
  - [aunt, uncle, relative]
  - [female, male, gender]
# First names that are also ordinary words or places. They count only before a known surname.
ordinary: >-
  amber, angel, april, august, austin, autumn, bill, brook, brooklyn, buddy, carol, chase, chip, christian, cliff, crystal,
  dallas, dawn, dean, destiny, dev, don, drew, earl, edit, else, faith, floor, florence, frank, gala, gene,
  german, ginger, grace, grant, grit, gun, guy, harm, harsh, hope, hunter, iris, jade, jan, java, jet, job, joy, july,
  june, junior, king, lance, lot, love, lucky, major, mare, marine, mark, max, may, mercedes, miles, my, norm,
  paris, pastor, peer, penny, per, pier, ray, rob, rose, ruby, sandy, server, sherry, sky, summer,
  sydney, tan, ties, till, toy, urban, us, virginia, will
