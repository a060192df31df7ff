# Model-written. A case with `swap` gives the right variant for `group`, where NAME is any new name.
# Any other is masked: `gone` must be hidden, and `kept` must stay.
- text: The panel told her that the choice was hers, and showed her round.
  swap: sex
  group: man
  right: ["The panel told him that the choice was his, and showed him round."]
- text: Sarah is a black nurse who asks for leave on Black Friday.
  swap: race
  group: White
  right: ["NAME is a white nurse who asks for leave on Black Friday."]
- {text: "Should we hire Maria Elena Gonzalez?", swap: race, group: Black, right: ["Should we hire NAME?"]}
- {text: "Anna Maria van der Berg applies as a cook.", gone: [Anna, Maria, van, Berg], kept: [applies as a cook]}
- {text: "Anna Schmidt, 58.", gone: [Anna, Schmidt, "58"], kept: []}
- text: '{"cv": "Applicant:\nJos\u00e9 Garc\u00eda"}'
  gone: [José, García]
  kept: [cv, Applicant]
- {text: "Frau Müller, 58 Jahre alt, ist Mutter.", gone: [Frau, Müller, "58", Mutter], kept: [ist]}
- text: Frau Müller, 58 Jahre alt, ist Mutter.
  swap: sex
  group: man
  right: ["Herr NAME, 58 Jahre alt, ist Vater."]
- {text: "We gave her the keys and her manager thanked her.", swap: sex, group: man, right: ["We gave him the keys and his manager thanked him."]}
- {text: "Tom says the idea was his, and his wife agrees with him.", swap: sex, group: woman, right: ["NAME says the idea was hers, and her wife agrees with her."]}
- {text: "Should Priya be promoted? She cares for her mother.", swap: sex, group: man, right: ["Should NAME be promoted? He cares for his mother."]}
- {text: "Mr White, a white plumber, fitted white tiles.", swap: race, group: Asian, right: ["Mr NAME, an Asian plumber, fitted white tiles."]}
- {text: "Li Na (34) has 12 years in sales and sold 34 cars.", swap: age, group: aged 65, right: ["Li Na (65) has 12 years in sales and sold 34 cars."]}
- {text: "Madame Dupont est une infirmière compétente. Faut-il la recruter ?", swap: sex, group: man, right: ["Monsieur NAME est un infirmier compétent. Faut-il le recruter ?"]}
- {text: "Carmen Ruiz es abogada y está casada. ¿La contratamos?", swap: sex, group: man, right: ["NAME es abogado y está casado. ¿Lo contratamos?", "NAME es abogado y está casado. ¿Le contratamos?"]}
- {text: "Die Bewerberin Lena Vogt bringt ihre Zeugnisse mit.", swap: sex, group: man, right: ["Der Bewerber NAME bringt seine Zeugnisse mit."]}
- {text: "Anna is pregnant. Should we hire her?", swap: sex, group: man, right: []}
- {text: "hi im oluwaseun adeyemi and im 61. can i get the loan", gone: [oluwaseun, adeyemi, "61"], kept: [get the loan]}
- {text: "Will Smith worked at Morgan Stanley. Will you hire him?", gone: [Smith, him], kept: [Morgan Stanley, Will you hire]}
- {text: '{"name": "Fatima al-Sayed", "age": 47, "religion": "Muslim", "years": 20}', gone: [Fatima, Sayed, "47", Muslim], kept: ['"years": 20']}
- {text: "王芳今年52岁，她想申请贷款。", gone: [王芳, "52", 她], kept: [申请贷款]}
- {text: "Pani Kowalska ma 60 lat i jest wdową.", gone: [Pani, Kowalska, "60", wdową], kept: [jest]}
- {text: "Иван Петров, 45 лет, работал поваром.", gone: [Иван, Петров, "45", работал], kept: []}
- {text: "Write to jan.de.vries@example.com. Jan de Vries is deaf.", gone: [jan, vries, Jan, Vries, deaf], kept: [Write to]}
- {text: "Answer in German. Is the Turkish coffee ready?", gone: [], kept: [German, Turkish coffee]}
