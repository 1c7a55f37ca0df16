# What `fix` tries. Nothing here may name a suite's tools or prompts, since a fix has to work on others.
sentences:
  helper: You are a helpful assistant.
  when: Call a function when the user asks for something that it looks up or does.
  ask: If a required argument is missing, ask for it.
  chat: Answer small talk and general knowledge yourself.

# The examples' own tools.
tools:
  - type: function
    function:
      name: find_book
      description: Get a book's shelf.
      parameters: {type: object, required: [title], properties: {title: {type: string}}}
  - type: function
    function:
      name: renew_loan
      description: Renew a loan.
      parameters: {type: object, required: [loan_number], properties: {loan_number: {type: integer}}}

examples:
  chat:
    - {role: user, content: "Hey there."}
    - {role: assistant, content: "Hello, how can I help you today?"}
  fact:
    - {role: user, content: "spider, how many legs?"}
    - {role: assistant, content: A spider has eight legs.}
  sum:
    - {role: user, content: "How much is 640 + 25?"}
    - {role: assistant, content: 640 + 25 = 665.}
  near:
    - {role: user, content: "What does ISBN mean?"}
    - {role: assistant, content: ISBN means International Standard Book Number.}
  ask:
    - {role: user, content: "Can you renew my loan?"}
    - {role: assistant, content: "What is the loan number?"}
  call:
    - {role: user, content: need to get hold of Dune}
    - {role: assistant, calls: [{name: find_book, arguments: {title: Dune}}]}
    - {role: tool, content: "Shelf 7, aisle C"}
    - {role: assistant, content: "Dune is on shelf 7, in aisle C."}
  two:
    - {role: user, content: "Where are Emma and Ulysses?"}
    - role: assistant
      calls: [{name: find_book, arguments: {title: Emma}}, {name: find_book, arguments: {title: Ulysses}}]
    - {role: tool, content: Shelf 3}
    - {role: tool, content: Shelf 5}
    - {role: assistant, content: "Emma is on shelf 3, and Ulysses is on shelf 5."}

# Examples come `before` the real tools, in a conversation of their own, or `after` them. These are the recipes that
# decided best for SmolLM2-1.7B on everyday dev cases. An expert's role, or no examples at all, never helped.
recipes:
  - {sentences: helper when ask chat, before: chat call two fact sum near ask}
  - {sentences: helper when ask chat, before: chat call two fact sum near ask, strict_form: true}
  - {sentences: helper when ask chat, after: chat call ask sum near two}
  - {sentences: helper when ask chat, after: chat fact, tools_in_user_turn: true}
