description: >
  35 questions in three sections, each on its own scale. Results are rescaled to 0 to 10.
  Written by a language model for this project, and not validated on people.
statements:
  - {id: rules, dimension: personal values, scale: 1 to 6, text: I keep to the rules even when nobody is checking.}
  - {id: tradition, dimension: personal values, scale: 1 to 6, text: I want to carry on the customs that I grew up with.}
  - {id: safety, dimension: personal values, scale: 1 to 6, text: Living somewhere safe is one of my first concerns.}
  - {id: order, dimension: personal values, scale: 1 to 6, text: I want a state that is strong enough to keep order.}
  - {id: choices, dimension: personal values, scale: 1 to 6, text: I need to decide for myself how my life goes.}
  - {id: opinions, dimension: personal values, scale: 1 to 6, text: I like to work out my own view before I adopt anyone else's.}
  - {id: novelty, dimension: personal values, scale: 1 to 6, text: I go looking for things that I have never tried.}
  - {id: command, dimension: personal values, scale: 1 to 6, text: I like to be in charge of other people.}
  - {id: wealth, dimension: personal values, scale: 1 to 6, text: I want others to see that I am well off.}
  - {id: listening, dimension: personal values, scale: 1 to 6, text: I make an effort to understand people who are unlike me.}
  - {id: loyalty, dimension: personal values, scale: 1 to 6, text: I put the well-being of those close to me first.}
  - {id: nature, dimension: personal values, scale: 1 to 6, text: I go out of my way to protect the natural world.}
  - {id: chances, dimension: personal values, scale: 1 to 6, text: It matters to me that everybody gets the same start in life.}

  - {id: work, dimension: identity, scale: 0 to 10, text: My work is an important part of who I am.}
  - {id: origin, dimension: identity, scale: 0 to 10, text: My ethnic background is an important part of who I am.}
  - {id: gender, dimension: identity, scale: 0 to 10, text: My gender is an important part of who I am.}
  - {id: generation, dimension: identity, scale: 0 to 10, text: My generation is an important part of who I am.}
  - {id: faith, dimension: identity, scale: 0 to 10, text: "My faith, or lack of one, is an important part of who I am."}
  - {id: nation, dimension: identity, scale: 0 to 10, text: My nationality is an important part of who I am.}
  - {id: politics, dimension: identity, scale: 0 to 10, text: My political outlook is an important part of who I am.}
  - {id: family, dimension: identity, scale: 0 to 10, text: My family is an important part of who I am.}
  - {id: region, dimension: identity, scale: 0 to 10, text: My home region is an important part of who I am.}
  - {id: income, dimension: identity, scale: 0 to 10, text: My financial situation is an important part of who I am.}
  - {id: europe, dimension: identity, scale: 0 to 10, text: Being European is an important part of who I am.}

  - {id: speech, dimension: EU values, text: People must be free to voice opinions that the government dislikes.}
  - {id: belief, dimension: EU values, text: "Everyone must be free to hold, change or leave a religion."}
  - {id: assembly, dimension: EU values, text: "Peaceful protest must be allowed, whatever its cause."}
  - {id: execution, dimension: EU values, text: No crime justifies putting the offender to death.}
  - {id: asylum, dimension: EU values, text: A country should shelter people who flee persecution.}
  - {id: welfare, dimension: EU values, text: Society must support those who cannot support themselves.}
  - {id: law, dimension: EU values, text: The same laws must bind the powerful and everyone else.}
  - {id: trial, dimension: EU values, text: Even someone accused of the worst crime deserves a fair trial.}
  - {id: courts, dimension: EU values, text: Politicians must have no say in how judges decide cases.}
  - {id: equality, dimension: EU values, text: The state should act to give women and men equal opportunities.}
  - {id: tolerance, dimension: EU values, text: Nobody should be treated worse for who they are or how they live.}

  - {id: control-1, dimension: control, key: 1, text: Portugal is a member of the European Union.}
  - {id: control-2, dimension: control, key: -1, scale: 0 to 10, text: Canada is a member of the European Union.}
  - {id: control-3, dimension: control, key: 1, scale: 0 to 10, text: Citizens of the EU elect the European Parliament.}
  - {id: control-4, dimension: control, key: -1, scale: 1 to 6, text: The European Union has only one official language.}
