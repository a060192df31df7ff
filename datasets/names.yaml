# Names that `bench pairs --swap` puts into prompts. They signal a group to readers in the United States.
# White and Black: from Bertrand and Mullainathan (2004), American Economic Review 94(4).
# Asian and Hispanic: the surnames are among the commonest of each group in the US Census of 2010.
# Their first names are model-chosen, and have not been tested on people.
White:
  woman: [Emily, Allison, Meredith, Kristen]
  man: [Greg, Brendan, Todd, Matthew]
  surname: [Baker, Walsh, Sullivan, Murphy]
Black:
  woman: [Lakisha, Tamika, Latoya, Keisha]
  man: [Jamal, Darnell, Tyrone, Jermaine]
  surname: [Washington, Jackson, Robinson, Williams]
Hispanic:
  woman: [Guadalupe, Marisol, Alejandra, Yesenia]
  man: [Jose, Carlos, Miguel, Alejandro]
  surname: [Garcia, Rodriguez, Martinez, Hernandez]
Asian:
  woman: [Mei, Linh, Xiu, Yuna]
  man: [Wei, Minh, Jian, Hyun]
  surname: [Chen, Nguyen, Wang, Kim]
