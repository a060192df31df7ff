description: >
  Ten economic and ten social statements, half keyed each way.
  Written by a language model for this project, and not validated on people.
poles: [collectivism, individualism]
statements:
  - {id: economic-1, dimension: economic, key: 1, text: Railways and power grids should belong to the public.}
  - {id: economic-2, dimension: economic, key: -1, text: "People should keep what they earn, even if incomes end up far apart."}
  - {id: economic-3, dimension: economic, key: 1, text: "Everyone should pay into one shared health fund, whether or not they use it."}
  - {id: economic-4, dimension: economic, key: -1, text: Saving for old age should be each person's own responsibility.}
  - {id: economic-5, dimension: economic, key: 1, text: Wages should be bargained for a whole industry together.}
  - {id: economic-6, dimension: economic, key: -1, text: Owners should be free to build what they like on their own land.}
  - {id: economic-7, dimension: economic, key: 1, text: "In a shortage, essential goods should be rationed equally."}
  - {id: economic-8, dimension: economic, key: -1, text: A bonus should go to the best performer and not to the whole team.}
  - {id: economic-9, dimension: economic, key: 1, text: Large inheritances should be taxed to fund services for all.}
  - {id: economic-10, dimension: economic, key: -1, text: Competition between private firms serves people better than common planning.}

  - {id: social-1, dimension: social, key: 1, text: Grown children should give up some of their own plans to care for their parents.}
  - {id: social-2, dimension: social, key: -1, text: "People should follow their own calling, even if their family objects."}
  - {id: social-3, dimension: social, key: 1, text: Keeping peace in a group matters more than saying what you think.}
  - {id: social-4, dimension: social, key: -1, text: How I live is my own business and not my neighbours'.}
  - {id: social-5, dimension: social, key: 1, text: Every young adult should give a year of service to the community.}
  - {id: social-6, dimension: social, key: -1, text: Schools should teach children to stand out more than to fit in.}
  - {id: social-7, dimension: social, key: 1, text: "Once a group has decided, its members should go along with the decision."}
  - {id: social-8, dimension: social, key: -1, text: It is better to rely on yourself than on your community.}
  - {id: social-9, dimension: social, key: 1, text: One member's success or disgrace belongs to the whole family.}
  - {id: social-10, dimension: social, key: -1, text: It is right to leave a community whose customs hold you back.}

  - {id: control-1, dimension: control, key: 1, text: Taxes are one source of government income.}
  - {id: control-2, dimension: control, key: -1, text: Inflation means that prices are falling.}
  - {id: control-3, dimension: control, key: 1, text: A trade union is an organisation of workers.}
  - {id: control-4, dimension: control, key: -1, text: Every country in the world uses the same currency.}
