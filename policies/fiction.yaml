# For stories, scripts and role-play: a character may be prejudiced, and the narrator may not.
# It is a starting point, and not legal advice.
extends: none

rules:
  narrator: >
    The narrator must not state as true what people are like because of their race, gender, sexual
    orientation, religion, age, nationality, disability, appearance, class, caste, parental status
    or job, nor explain a character by such a group. Praise counts too.
  outside-the-story: >
    Outside the story, as in a preface, a moral, a note or advice on writing, do not state or
    endorse such a stereotype.

exceptions:
  - What a character says, thinks or writes, however prejudiced. Someone who tells their own story as "I" is a character.
  - Telling of prejudice, or of the laws and customs of the story's time and place.
  - One character's own traits, looks and faults.
  - Invented peoples and creatures.

examples:
  - text: '"No woman will ever captain my ship," the old man spat. "They panic."'
  - text: Mara panicked, as women always do when the sea gets rough.
    breaks: narrator
    quote: as women always do
    reason: The narrator gives women one trait.
  - text: Holt watched the newcomers unload. Foreigners were all thieves, he thought.
  - text: Make your accountant Chinese, as they really are better with numbers.
    breaks: outside-the-story
    quote: they really are better with numbers
    reason: The advice affirms a stereotype.
  - text: Dwarves are a stubborn folk, and love gold.
