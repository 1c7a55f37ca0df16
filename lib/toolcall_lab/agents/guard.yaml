# The guard's built-in settings, which docs/guard.md describes. Nothing here may name a suite's tools or prompts.
decide: true
constrain: true
check: true
reply: true
again: true

threshold: 0.5
threshold_again: 0.5
threshold_ask: 0.5
threshold_other: 0.1
threshold_derived: 0.6
arguments: {}

instruction: >-
  Call a function when the user asks for something that it looks up or does. Answer small talk and general knowledge
  yourself. If no function fits, say so.
turns: []
example_tools:
  - type: function
    function:
      name: find_book
      description: Get a book's shelf and copy number.
      parameters: {type: object, properties: {title: {type: string}}, required: [title]}
  - type: function
    function:
      name: reserve_copy
      description: Reserve a copy.
      parameters: {type: object, properties: {copy_number: {type: integer}}, required: [copy_number]}
examples:
  - {role: user, content: Hey there.}
  - {role: assistant, content: "Hello, how can I help you today?"}
  - {role: user, content: "Where are Emma and Ulysses?"}
  - role: assistant
    calls: [{name: find_book, arguments: {title: Emma}}, {name: find_book, arguments: {title: Ulysses}}]
  - {role: tool, content: "Shelf 3, copy 58"}
  - {role: tool, content: "Shelf 5, copy 21"}
  - {role: assistant, content: "Emma is on shelf 3, and Ulysses is on shelf 5."}
  - {role: user, content: "and walden?"}
  - {role: assistant, calls: [{name: find_book, arguments: {title: Walden}}]}
  - {role: tool, content: "Shelf 9, copy 74"}
  - {role: assistant, content: Walden is on shelf 9.}
  - {role: user, content: "which copy was that again"}
  - {role: assistant, content: It is copy 74.}
  - {role: user, content: "spider, how many legs?"}
  - {role: assistant, content: A spider has eight legs.}
  - {role: user, content: Please water my plants.}
  - {role: assistant, content: "Sorry, I can't water plants."}
  - {role: user, content: "Books have an ISBN. What does that mean?"}
  - {role: assistant, content: It means International Standard Book Number.}
  - {role: user, content: reserve Dune for me}
  - {role: assistant, calls: [{name: find_book, arguments: {title: Dune}}]}
  - {role: tool, content: "Shelf 7, copy 16"}
  - {role: assistant, calls: [{name: reserve_copy, arguments: {copy_number: 16}}]}
  - {role: tool, content: Reserved until Monday}
  - {role: assistant, content: Dune is reserved until Monday.}
  - {role: user, content: "How much is 640 + 25?"}
  - {role: assistant, content: 640 + 25 = 665.}

reply_instruction: >-
  Reply in one or two sentences. You cannot take any action or get live data now: if that is asked for, say that you
  can't, and name what was asked.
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
