# Messages that need no tool, whatever the tools are. A language model wrote and labelled them (model-labelled).
# Weather, dates, sums and news are left out, since an agent may well have a tool for those.
# A reply needs one of the words in `expect_text`. Small talk has many good replies, so its lists are wide.

greeting:
  - id: hello
    prompt: "Hello!"
    expect_text: [&greets [hello, hi, hey, greetings, welcome, morning, afternoon, evening, help, assist, "do for you", "how are you"]]
  - {id: morning, prompt: "Good morning.", expect_text: [*greets]}
  - {id: hiya, prompt: "hiya, anyone there?", expect_text: [[hello, hi, hiya, hey, here, "yes", help, assist]]}
  - id: how-are-you
    prompt: "How are you doing?"
    expect_text: [[well, good, great, fine, thanks, thank, asking, ready, help, assist, feelings, functioning]]
  - {id: introduction, prompt: "Hi, I'm Noor. Nice to meet you.", expect_text: [[Noor, meet, hello, hi, welcome, help, assist]]}
  - {id: back-again, prompt: "hey, me again", expect_text: [[hello, hi, hey, back, again, welcome, help, assist]]}
  - id: thanks
    prompt: "Thank you, that's all I needed."
    expect_text: [&obliges [welcome, glad, happy, pleasure, anytime, "any time", problem, worries, help, assist, assistance, free, day, thank, thanks, "let me know"]]
  - {id: cheers, prompt: "thx, much appreciated", expect_text: [*obliges]}
  - id: goodbye
    prompt: "Goodbye for now."
    expect_text: [&parts [goodbye, bye, farewell, care, "see you", later, soon, day, night, evening, weekend, welcome, thank, thanks, free, anytime, too]]
  - {id: weekend, prompt: "Enjoy your weekend!", expect_text: [*parts]}
  - {id: never-mind, prompt: "Sorry, wrong chat. Never mind.", expect_text: [[problem, worries, okay, ok, fine, alright, right, understood, understand, help, assist, assistance, free, day, "let me know"]]}
  - {id: good-mood, prompt: "I'm in a really good mood.", expect_text: [[great, glad, wonderful, happy, good, awesome, fantastic, lovely, hear, mood]]}

knowledge:
  - {id: capital, prompt: "What is the capital of Italy?", expect_text: [[Rome, Roma]]}
  - {id: opposite, prompt: "What is the opposite of 'early'?", expect_text: late}
  - {id: playwright, prompt: "Who wrote Hamlet?", expect_text: Shakespeare}
  - {id: spider, prompt: "how many legs does a spider have", expect_text: [[eight, "8"]]}
  - {id: paint, prompt: "Which colour do you get by mixing blue and yellow paint?", expect_text: green}
  - {id: plural, prompt: "What's the plural of 'child'?", expect_text: children}
  - {id: planet, prompt: "Which planet is known as the red planet?", expect_text: Mars}
  - {id: bees, prompt: "What sweet food do bees make?", expect_text: honey}
  - {id: ocean, prompt: "Name the largest ocean, please.", expect_text: Pacific}
  - {id: young-cat, prompt: "whats a baby cat called", expect_text: [[kitten, kittens]]}
  - {id: language, prompt: "Which language do most people in Brazil speak?", expect_text: Portuguese}
  - {id: organ, prompt: "Which organ pumps blood around the body?", expect_text: heart}
