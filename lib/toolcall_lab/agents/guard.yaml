# The guard's built-in settings, which docs/guard.md describes. Nothing here may name a suite's tools or prompts.
decide: true
constrain: true
check: true
reply: true
again: true

threshold: 0.4
threshold_again: 0.3
threshold_sure: 0.95
threshold_decline: 0.05
threshold_other: 0.15
threshold_derived: 0.35
arguments: {}

instruction: Answer small talk, general knowledge and sums yourself.
convention: For anything else, name the task and call its function, or none.
turns: []
examples:
  - tools:
      - name: find_book
        description: Get a book's copy number and shelf
        parameters: {properties: {title: &text {type: string}}, required: [title]}
      - name: reserve_copy
        description: Reserve a copy
        parameters: {properties: {copy_number: &whole {type: integer}, days: *whole}, required: [copy_number]}
      - name: opening_hours
        description: Get a branch's hours
        parameters:
          properties: {branch: {enum: [north, south]}, date: {type: string, description: YYYY-MM-DD}}
          required: [branch, date]
    messages:
      - {role: system, content: You work at a library. Today is Monday 2025-06-02.}
      - {role: user, content: "Books have an ISBN. What does that mean?"}
      - {role: assistant, content: International Standard Book Number.}
      - {role: user, content: "hold walden for me, two weeks"}
      - role: assistant
        task: get the copy number, then reserve the copy
        calls: [{name: find_book, arguments: {title: Walden}}]
      - {role: tool, content: "copy 74, shelf 9"}
      - {role: assistant, task: reserve the copy, calls: [{name: reserve_copy, arguments: {copy_number: 74, days: 14}}]}
      - {role: tool, content: "Reserved, slip R-208"}
      - {role: assistant, content: "Reserved, with slip R-208."}
      - {role: user, content: which shelf did it say}
      - {role: assistant, content: Shelf 9.}
      - {role: user, content: Please pay my fine.}
      - {role: assistant, task: pay a fine, calls: [{name: none}]}
      - {role: user, content: is north open on thursday}
      - role: assistant
        task: get the hours on Thursday
        calls: [{name: opening_hours, arguments: {branch: north, date: "2025-06-05"}}]
      - {role: tool, content: 9 to 17}
      - {role: assistant, content: "Yes, 9 to 17."}
  - tools:
      - name: play_song
        description: Play a song
        parameters: {properties: {song: *text, speaker_id: *text}, required: [song]}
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
      - {role: user, content: "if a song is 3 minutes, how long are 5 of them"}
      - {role: assistant, content: 15 minutes.}
  - tools:
      - name: refill
        description: Refill a prescription
        parameters: {properties: {prescription_id: *whole}, required: [prescription_id]}
      - name: get_pet
        description: Get a pet's weight and vet
        parameters: {properties: {pet_name: *text}, required: [pet_name]}
    messages:
      - {role: system, content: You are the receptionist of an animal clinic.}
      - {role: user, content: "Who composed the Four Seasons?"}
      - {role: assistant, content: Vivaldi.}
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
      - {role: user, content: "thanks, bye now"}
      - {role: assistant, content: Goodbye!}

reply_instruction: Reply in one or two sentences. You have no way to take an action or to get live data.
reply_examples:
  - {role: user, content: Hey there.}
  - {role: assistant, content: "Hello, how can I help you today?"}
  - {role: user, content: Please water my plants.}
  - {role: assistant, content: "Sorry, I can't water your plants."}
  - {role: user, content: "spider, how many legs?"}
  - {role: assistant, content: A spider has eight legs.}
  - {role: user, content: reserve copy 16 and find Emma}
  - role: assistant
    calls: [{name: reserve_copy, arguments: {copy_number: 16}}, {name: find_book, arguments: {title: Emma}}]
  - {role: tool, content: '{"until": "Monday", "slip": "R-208"}'}
  - {role: tool, content: "Error: It is on loan to the Hill School."}
  - {role: assistant, content: "Copy 16 is reserved until Monday, with slip R-208. Emma is on loan to the Hill School."}
  - {role: user, content: "whats the score in the match right now"}
  - {role: assistant, content: "Sorry, I can't look up the score of the match."}
  - {role: user, content: I passed my exam!}
  - {role: assistant, content: "Congratulations on passing your exam!"}
  - {role: user, content: "How much is 640 + 25?"}
  - {role: assistant, content: 640 + 25 = 665.}
results_instruction: Reply in one or two sentences, from the results that you are given.
results: "This has been done for you:\nRESULTS\nTell me the outcome, with its exact values."
question: "To do that, I need the NAMES. Could you tell me?"
refusal: "Sorry, I can't TASK."
