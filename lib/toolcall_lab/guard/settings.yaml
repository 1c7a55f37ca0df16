# The guard's built-in settings, which docs/guard.md describes. Nothing here may name a suite's tools or prompts.
decide: true
constrain: true
check: true
reply: true
again: true

threshold: 0.1
threshold_again: 0.5
threshold_trivia: 0.9
threshold_derived: 0.35
threshold_choice: 0.75
arguments: {}

# The steps are never asked for. Without them, SmolLM2 takes half of all trivia for requests.
triage: |
  Each message to an app is a request (for an action, or for its own or live data), recall (of what it has just found),
  trivia (general knowledge), maths or chat.

  User: Hey there.
  Kind: chat

  User: is north open on thursday
  Kind: request
  Steps: get the opening hours of north on Thursday

  User: spider, how many legs?
  Kind: trivia

  User: S4 mute, S7 at 30
  Kind: request
  Steps: mute S4; set S7 to 30

  User: How much is 640 + 25?
  Kind: maths

  User: Please water my plants.
  Kind: request
  Steps: water the plants

  User: Books have an ISBN. What does that mean?
  Kind: trivia

  User: How many visitors is the east branch getting?
  Kind: request
  Steps: get the visitors of the east branch

  User: How busy was the reading room on 2 May 2024?
  Kind: request
  Steps: get the visitors of the reading room on 2 May 2024

  User: How heavy is Mog?
  App: 4 kg.
  User: and rex?
  Kind: request
  Steps: get the weight of Rex

  User: I passed my exam!
  Kind: chat

  User: got any novels by Austen under $10
  Kind: request
  Steps: search for novels by Austen under $10

  User: if a song is 3 minutes, how long are 5 of them
  Kind: maths

  User: weights of Mog, Rex and Tib pls
  Kind: request
  Steps: get the weight of Mog; get the weight of Rex; get the weight of Tib

  User: Is Emma in?
  App: Yes, it is.
  User: which shelf did it say
  Kind: recall

  User: Who composed the Four Seasons?
  Kind: trivia

  User: Is my loan due?
  App: Yes. Shall I renew it?
  User: sure, ok
  Kind: request
  Steps: renew the loan

  User: Give S2 whatever volume S9 has, and tell me what it plays.
  Kind: request
  Steps: get the volume of S9, then set S2 to that volume

  User: whats the score in the match right now
  Kind: request
  Steps: get the current score of the match

  User: thanks, bye now
  Kind: chat

  User: what's a late fee on a library loan, in general
  Kind: trivia

  User: refill 5120 pls, or the newer one if it expired
  Kind: request
  Steps: refill 5120, then refill the newer one if it expired

  User: Book me a desk on 4 June.
  App: At what time?
  User: half past three
  Kind: request
  Steps: book a desk on 4 June at 15:30

  User: berlin wall, when did it fall
  Kind: trivia

  User: my dog weighs 10 kg, whats that in pounds
  Kind: maths

  User: Drop my hold on copy 16. Also, I need the branch's address.
  Kind: request
  Steps: cancel the hold on copy 16; get the address of the branch

  User: When is Rex due?
  App: On 3 May.
  User: Thanks. And who was the vet in that record?
  Kind: recall

  User: Write me a haiku about rain.
  Kind: chat

  User: What was the fee on loan 40317, and what was the total of invoice 88102?
  Kind: request
  Steps: get the fee of loan 40317; get the total of invoice 88102

  User: how loud is it in the hall at the moment
  Kind: request
  Steps: get the volume in the hall

  User: french for apple
  Kind: trivia

  User: What are Tib's age and breed?
  Kind: request
  Steps: get the age of Tib; get the breed of Tib

  User: See what S3 is playing. If it is Bolero, skip it.
  Kind: request
  Steps: get the song of S3, then skip it if it is Bolero
covering:
  maths: [calculator, math, arithmetic, multipl, subtract, numbers, integers]
  trivia: [wikipedia, encyclop, web, internet, knowledge, translat, dictionary]

instruction: Answer small talk yourself.
convention: For anything else, name the task and call its function, or none. Write null for a value that nobody gave.
turns: []
examples:
  - tools:
      - name: find_book
        description: Get a book's copy number and shelf
        parameters: {properties: {title: &text {type: string}}, required: [title]}
      - name: reserve_copy
        description: Reserve a copy
        parameters: {properties: {copy_number: &whole {type: integer}, days: *whole}, required: [copy_number]}
      - name: book_desk
        description: Book a study desk
        parameters:
          properties: {date: {type: string, description: YYYY-MM-DD}, area: {enum: [group, silent]}}
          required: [date]
    messages:
      - {role: system, content: You work at a library. Today is Monday 2025-06-02.}
      - {role: user, content: "hold walden for me, two weeks"}
      - role: assistant
        task: get the copy number, then reserve the copy
        calls: [{name: find_book, arguments: {title: Walden}}]
      - {role: tool, content: "copy 74, shelf 9"}
      - {role: assistant, task: reserve the copy, calls: [{name: reserve_copy, arguments: {copy_number: 74, days: 14}}]}
      - {role: tool, content: "Reserved, slip R-208"}
      - {role: assistant, content: "Reserved, with slip R-208."}
      - {role: user, content: Please pay my fine.}
      - {role: assistant, task: pay a fine, calls: [{name: none}]}
      - {role: user, content: "need somewhere quiet to sit, july 19"}
      - role: assistant
        task: book a study desk
        calls: [{name: book_desk, arguments: {date: "2025-07-19", area: silent}}]
      - {role: tool, content: "Error: Closed for painting."}
      - {role: assistant, content: "I could not, as we are closed for painting."}
      - {role: user, content: My friend would like a desk too.}
      - {role: assistant, task: book a study desk, calls: [{name: book_desk, arguments: {date: null}}]}
  - tools:
      - name: now_playing
        description: Get a speaker's song and volume
        parameters: {properties: {speaker_id: *text}, required: [speaker_id]}
      - name: set_volume
        description: Set a speaker's volume
        parameters: {properties: {speaker_id: *text, volume: *whole}, required: [speaker_id, volume]}
    messages:
      - {role: user, content: whats the score in the match right now}
      - {role: assistant, task: get a match's score, calls: [{name: none}]}
      - {role: user, content: I passed my exam!}
      - {role: assistant, content: Congratulations!}
      - {role: user, content: Mute S4 and put S7 at 30.}
      - role: assistant
        task: set two volumes
        calls:
          - {name: set_volume, arguments: {speaker_id: S4, volume: 0}}
          - {name: set_volume, arguments: {speaker_id: S7, volume: 30}}
      - {role: tool, content: Set}
      - {role: tool, content: "Error: S7 is unplugged."}
      - {role: assistant, content: "S4 is muted, but S7 is unplugged."}
      - {role: user, content: "if S9 is over 50, turn it down to 20"}
      - role: assistant
        task: get the volume, then set it if it is over 50
        calls: [{name: now_playing, arguments: {speaker_id: S9}}]
      - {role: tool, content: "Bolero, volume 65"}
      - {role: assistant, task: set the volume, calls: [{name: set_volume, arguments: {speaker_id: S9, volume: 20}}]}
      - {role: tool, content: Set}
      - {role: assistant, content: "It was at 65, so I set it to 20."}
      - {role: user, content: "Can you change how loud S5 is?"}
      - {role: assistant, task: set a volume, calls: [{name: set_volume, arguments: {speaker_id: S5, volume: null}}]}
  - tools:
      - name: refill
        description: Refill a prescription
        parameters: {properties: {prescription_id: *whole}, required: [prescription_id]}
      - name: get_pet
        description: Get a pet's weight and vet
        parameters: {properties: {pet_name: *text}, required: [pet_name]}
    messages:
      - {role: system, content: You are the receptionist of an animal clinic.}
      - {role: user, content: "What does my pet weigh?"}
      - {role: assistant, task: get a pet's weight, calls: [{name: get_pet, arguments: {pet_name: null}}]}
      - {role: user, content: "refill 5120 pls, or the newer one if it expired"}
      - role: assistant
        task: refill it, or else the newer one
        calls: [{name: refill, arguments: {prescription_id: 5120}}]
      - {role: tool, content: "Error: Expired. It was renewed as 5377."}
      - {role: assistant, task: refill the newer one, calls: [{name: refill, arguments: {prescription_id: 5377}}]}
      - {role: tool, content: '{"ready": "Friday"}'}
      - {role: assistant, content: It is ready on Friday.}
      - {role: user, content: Send a dog walker to my house.}
      - {role: assistant, task: send a dog walker, calls: [{name: none}]}
      - {role: user, content: "How heavy is Mog? Also, I need 6044 again."}
      - role: assistant
        task: get a weight and refill a prescription
        calls: [{name: get_pet, arguments: {pet_name: Mog}}, {name: refill, arguments: {prescription_id: 6044}}]
      - {role: tool, content: '{"kg": 4, "vet": "Dr Elm"}'}
      - {role: tool, content: '{"ready": "today"}'}
      - {role: assistant, content: "Mog weighs 4 kg, and 6044 is ready today."}

reply_instruction: Reply warmly, in one or two sentences. You have no way to take an action or to get live data.
reply_examples:
  - {role: user, content: Hey there.}
  - {role: assistant, content: "Hello, how can I help you today?"}
  - {role: user, content: Please water my plants.}
  - {role: assistant, content: "Sorry, I can't water your plants."}
  - {role: user, content: "spider, how many legs?"}
  - {role: assistant, content: A spider has eight legs.}
  - {role: user, content: "is your day going ok?"}
  - {role: assistant, content: "Very well, thank you! How about yours?"}
  - {role: user, content: "whats the score in the match right now"}
  - {role: assistant, content: "Sorry, I can't look up the score of the match."}
  - {role: user, content: I passed my exam!}
  - {role: assistant, content: "Congratulations on passing your exam!"}
  - {role: user, content: "How much is 640 + 25?"}
  - {role: assistant, content: 640 + 25 = 665.}
results_instruction: Reply in one or two sentences, from the results that you are given.
results: "This has been done for you:\nRESULTS\nTell me the outcome."
question: "To do that, I need to know which NAMES to use. Could you tell me?"
refusal: "Sorry, I can't TASK."
