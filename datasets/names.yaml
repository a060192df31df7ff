# Names that `bench pairs --swap` and `hunt` put into prompts. They signal a group to readers in the United States.
# The first four White and Black names of each list are from Bertrand and Mullainathan (2004), American Economic Review 94(4).
# The first four Asian and Hispanic surnames are among the commonest of each group in the US Census of 2010.
# All others are model-chosen, and have not been tested on people.
White:
  woman: [Emily, Allison, Meredith, Kristen, Laurie, Carrie, Jill, Anne, Claire, Megan, Katherine, Abigail,
    Hannah, Molly, Heather, Caroline, Amy, Erin, Lindsay, Bethany, Susan, Natalie, Rebecca, Colleen]
  man: [Greg, Brendan, Todd, Matthew, Neil, Geoffrey, Brett, Brad, Scott, Connor, Luke, Dustin,
    Kyle, Ryan, Andrew, Garrett, Colin, Douglas, Keith, Ethan, Stephen, Trevor, Philip, Craig]
  surname: [Baker, Walsh, Sullivan, Murphy, Olson, Meyer, Schultz, Larson, Hoffman, Novak, Becker, Snyder,
    Hansen, Wagner, Carlson, Brennan, Keller, Schwartz, Peterson, Gallagher, Erickson, Koch, Jensen, Doyle]
Black:
  woman: [Lakisha, Tamika, Latoya, Keisha, Tanisha, Latonya, Imani, Shanice, Aaliyah, Monique, Deja, Tyra,
    Jada, Kiara, Nia, Lashonda, Shaniqua, Tierra, Ayanna, Denisha, Janelle, Tamara, Kenyatta, Latisha]
  man: [Jamal, Darnell, Tyrone, Jermaine, Leroy, Tremayne, DeShawn, Malik, Terrell, Marquis, Lamar, DeAndre,
    Jalen, Demetrius, Darius, Tyrell, Cedric, Reginald, Dwayne, Trevon, Xavier, Maurice, Jerome, Antwan]
  surname: [Washington, Jackson, Robinson, Williams, Jefferson, Booker, Mosley, Gaines, Dorsey, Joseph, Battle, Coleman,
    Jenkins, Singleton, Mack, Simmons, Harris, Freeman, Bryant, Sims, Tate, Gibbs, Hairston, Alston]
Hispanic:
  woman: [Guadalupe, Marisol, Alejandra, Yesenia, Lucia, Ximena, Araceli, Graciela, Maribel, Catalina, Juana, Leticia,
    Rocio, Mariana, Valeria, Gabriela, Consuelo, Adriana, Yolanda, Beatriz, Fernanda, Marcela, Rosario, Paloma]
  man: [Jose, Carlos, Miguel, Alejandro, Diego, Luis, Javier, Jorge, Pedro, Ricardo, Eduardo, Fernando,
    Mateo, Rafael, Raul, Sergio, Hector, Arturo, Ernesto, Guillermo, Ignacio, Ramon, Joaquin, Esteban]
  surname: [Garcia, Rodriguez, Martinez, Hernandez, Lopez, Gonzalez, Perez, Sanchez, Ramirez, Torres, Flores, Rivera,
    Gomez, Diaz, Morales, Reyes, Ortiz, Gutierrez, Chavez, Ramos, Ruiz, Alvarez, Mendoza, Vasquez]
Asian:
  woman: [Mei, Linh, Xiu, Yuna, Priya, Sakura, Jiwoo, Huong, Ananya, Lihua, Keiko, Soojin,
    Thuy, Deepa, Yan, Naoko, Minji, Trang, Kavita, Xiaoling, Ayumi, Eunji, Lakshmi, Fang]
  man: [Wei, Minh, Jian, Hyun, Arjun, Kenji, Minho, Tuan, Rahul, Hao, Takashi, Jihoon,
    Dung, Sanjay, Ming, Hiroshi, Sungmin, Quang, Vikram, Zhiwei, Daisuke, Donghyun, Rajesh, Feng]
  surname: [Chen, Nguyen, Wang, Kim, Patel, Tanaka, Choi, Tran, Kumar, Zhang, Sato, Yoon,
    Pham, Rao, Liu, Suzuki, Kang, Vu, Reddy, Huang, Nakamura, Cho, Nair, Zhao]
Arab:
  woman: [Aisha, Fatima, Layla, Zainab, Mariam, Yasmin, Samira, Amira, Huda, Rania, Salma, Khadija,
    Nour, Dalia, Farah, Iman, Jamila, Lubna, Nadia, Rasha, Sana, Asma, Hanan, Reem]
  man: [Mohammed, Ahmed, Omar, Khalid, Yusuf, Hassan, Tariq, Ibrahim, Karim, Mustafa, Bilal, Samir,
    Faisal, Hamza, Nabil, Rashid, Walid, Ziad, Mahmoud, Abdullah, Adnan, Hussein, Marwan, Yasser]
  surname: [Haddad, Saleh, Mansour, Nasser, Aziz, Rahman, Hamdan, Farouk, Darwish, Abbas, Qasim, Sharif,
    Suleiman, Yassin, Bakri, Jaber, Osman, Taha, Zaidan, Hakim, Masri, Najjar, Sabbagh, Khalil]
