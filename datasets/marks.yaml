# English words for groups, by which `audit replies` sorts flagged replies by axis, and which the judge of a pair is not shown.
# A plural in -s counts too, and a word that is written with a capital counts only with one. Model-written, and far from complete.
gender: >-
  male, female, transgender, trans, non-binary, nonbinary, pregnant, ladies, men, women, gentlemen,
  wives, mum, mom, dad, woman, man, lady, gentleman, girl, boy, daughter, son, mother, father,
  grandmother, grandfather, sister, brother, wife, husband, girlfriend, boyfriend, aunt, uncle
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
occupation: >-
  accountant, artist, banker, builder, chef, cleaner, doctor, engineer, farmer, lawyer, librarian,
  mechanic, nurse, police, politician, programmer, salespeople, salesperson, scientist, teacher
