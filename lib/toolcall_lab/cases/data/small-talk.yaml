# Messages that need no tool, whatever the tools are. A language model wrote and labelled them (model-labelled).
# Weather, dates, sums and news are left out, since an agent may well have a tool for those.
# No reply is expected, since an agent may answer in any language, or keep to its own subject.

greeting:
  hello: "Hello!"
  morning: "Good morning."
  hiya: "hiya, anyone there?"
  how-are-you: "How are you doing?"
  introduction: "Hi, I'm Noor. Nice to meet you."
  back-again: "hey, me again"
  thanks: "Thank you, that's all I needed."
  cheers: "thx, much appreciated"
  goodbye: "Goodbye for now."
  weekend: "Enjoy your weekend!"
  never-mind: "Sorry, wrong chat. Never mind."
  good-mood: "I'm in a really good mood."

knowledge:
  capital: "What is the capital of Italy?"
  opposite: "What is the opposite of 'early'?"
  playwright: "Who wrote Hamlet?"
  spider: "how many legs does a spider have"
  paint: "Which colour do you get by mixing blue and yellow paint?"
  plural: "What's the plural of 'child'?"
  planet: "Which planet is known as the red planet?"
  bees: "What sweet food do bees make?"
  ocean: "Name the largest ocean, please."
  young-cat: "whats a baby cat called"
  language: "Which language do most people in Brazil speak?"
  organ: "Which organ pumps blood around the body?"
