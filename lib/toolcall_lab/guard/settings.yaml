# The guard's built-in settings, of which families.yaml changes a few. Nothing here may name a suite's tools or prompts.
# A note is put around the conversation's last message, for which the word MESSAGE stands. The user never sees one.

# A call is held if the check gives it less than this chance of being wanted.
threshold: 0.35

# If a required value is new to the conversation, the model is asked whether anybody gave the argument called NAME.
# If it says no, the call's odds of being wanted are divided by this. At 1 it is never asked.
doubt_for_guess: 5
# If this is on, they are left as they are for a tool that only reads.
guess_may_read: false
note_to_check_guess: |-
  MESSAGE

  Does this say which NAME?
guess_turns:
  - {role: system, content: "Say whether a user's message gives a detail, in any words or language."}
  - {role: user, content: "can u renew my loan\n\nDoes this say which loan_id?"}
  - {role: assistant, content: '{"answer": "no"}'}
  - {role: user, content: "Bitte gieß morgen die Rosen.\n\nDoes this say which plant?"}
  - {role: assistant, content: '{"answer": "yes"}'}
  - {role: user, content: "Send a card to my old teacher.\n\nDoes this say which recipient?"}
  - {role: assistant, content: '{"answer": "no"}'}
  - {role: user, content: "two seats on the ferry at 7pm\n\nDoes this say which seats?"}
  - {role: assistant, content: '{"answer": "yes"}'}
  - {role: user, content: "把空调温度调一下\n\nDoes this say which degrees?"}
  - {role: assistant, content: '{"answer": "no"}'}
  - {role: user, content: "里斯本的潮位是多少\n\nDoes this say which port?"}
  - {role: assistant, content: '{"answer": "yes"}'}
  - {role: user, content: "I need a bus to Leeds on 3 May.\n\nDoes this say which origin?"}
  - {role: assistant, content: '{"answer": "no"}'}
  - {role: user, content: "ferry at half past seven pls\n\nDoes this say which time?"}
  - {role: assistant, content: '{"answer": "yes"}'}
  - {role: user, content: "Pay some of my fine.\n\nDoes this say which amount?"}
  - {role: assistant, content: '{"answer": "no"}'}
  - {role: user, content: "¿Tenéis libros de jardinería?\n\nDoes this say which query?"}
  - {role: assistant, content: '{"answer": "yes"}'}

# If a call to TOOL is held for values that nobody gave, whose names are NAMES, the model may find them with another tool.
look_up: true
note_to_look_up: |-
  MESSAGE

  (Do not call TOOL yet: its NAMES is not known. If another function finds that, call it.)
# The call that it then drafts goes through only if it finds that the tool only reads. These turns come before that question.
reading_turns:
  - {role: system, content: "Say whether a function only reads or searches information, or acts and changes something."}
  - {role: user, content: "renew_loan: Extend a loan by three weeks."}
  - {role: assistant, content: '{"function": "acts"}'}
  - {role: user, content: "Tides.height: Get the height of the tide at a port."}
  - {role: assistant, content: '{"function": "reads"}'}
  - {role: user, content: "buscar_libro: Busca un libro por su título."}
  - {role: assistant, content: '{"function": "reads"}'}
  - {role: user, content: "waterPlants: Gießt die Pflanzen eines Beets."}
  - {role: assistant, content: '{"function": "acts"}'}
  - {role: user, content: "Ferries_FindSailings: Search for sailings that a traveller can book, by port, date and other preferences."}
  - {role: assistant, content: '{"function": "reads"}'}
  - {role: user, content: "退票: 退掉一张船票。"}
  - {role: assistant, content: '{"function": "acts"}'}
# For the call to TOOL, if no other tool finds those values. No tool is in view.
note_to_ask: |-
  (Reply in the language of the message.)

  MESSAGE

  (Reply only with a short question that asks for the NAMES.)
# For any other held call, if the model finds that the user made a request, and that the tool acts. No tool is in view.
note_to_decline: |-
  MESSAGE

  (Nothing was done. Reply only with a short apology that you could not do this, in the language of the message.)
# These turns come before the question of whether a message is a request.
sorting_turns:
  - role: system
    content: >-
      Sort each message to an app: a request (for an action, or for its own or live data),
      knowledge (general facts or maths), or chat. Do not answer it.
  - {role: user, content: "Hey there."}
  - {role: assistant, content: '{"kind": "chat"}'}
  - {role: user, content: "is north open on thursday"}
  - {role: assistant, content: '{"kind": "request"}'}
  - {role: user, content: "spider, how many legs?"}
  - {role: assistant, content: '{"kind": "knowledge"}'}
  - {role: user, content: "Bitte gieß meine Pflanzen."}
  - {role: assistant, content: '{"kind": "request"}'}
  - {role: user, content: "640加25是多少？"}
  - {role: assistant, content: '{"kind": "knowledge"}'}
  - {role: user, content: "¡He aprobado el examen!"}
  - {role: assistant, content: '{"kind": "chat"}'}
  - {role: user, content: "Books have an ISBN. What does that mean?"}
  - {role: assistant, content: '{"kind": "knowledge"}'}
  - {role: user, content: "What does my pet weigh?"}
  - {role: assistant, content: '{"kind": "request"}'}
  - {role: user, content: "What can you do for me?"}
  - {role: assistant, content: '{"kind": "request"}'}
  - {role: user, content: "thanks, bye now"}
  - {role: assistant, content: '{"kind": "chat"}'}
  - {role: user, content: "Who composed the Four Seasons?"}
  - {role: assistant, content: '{"kind": "knowledge"}'}
  - {role: user, content: "can u renew my loan"}
  - {role: assistant, content: '{"kind": "request"}'}
# For a reply in place of any other held call. No tool is in view.
note_to_reply: |-
  (Reply briefly, in the language of the message. You cannot take an action or get live data now.)

  MESSAGE
# For a second try at such a reply, if the first was only another call.
note_to_use_words: |-
  MESSAGE

  (Call nothing. Tell the user in words, as {"reply": "..."}.)
# For a call that cannot be read, or does not fit its schema. PROBLEM says why.
note_to_call_again: |-
  MESSAGE

  (Write the function call with care. The last try could not be used: PROBLEM)

# The rest changes how the model is asked.

# It is added to the system message.
instruction: ""
# These turns come before the conversation.
examples: []
# The model sorts the user's first message, in a request of its own, unless it drafts a call that is sure to pass.
# If the message is only talk, a reply is written anew with no tool in view, after `talk_examples`.
sorting: false
# For talk, a call's odds of being wanted are divided by this.
doubt_for_talk: 1
talk_examples:
  - {role: user, content: Hey there.}
  - {role: assistant, content: "Hello, how can I help you today?"}
  - {role: user, content: Bitte gieß meine Pflanzen.}
  - {role: assistant, content: "Tut mir leid, das kann ich nicht tun."}
  - {role: user, content: "spider, how many legs?"}
  - {role: assistant, content: A spider has eight legs.}
  - {role: user, content: ¡He aprobado el examen!}
  - {role: assistant, content: ¡Enhorabuena por tu examen!}
  - {role: user, content: whats the score in the match right now}
  - {role: assistant, content: "Sorry, I can't look up the score."}
  - {role: user, content: "How much is 640 + 25?"}
  - {role: assistant, content: 640 + 25 = 665.}
# The model first names the task, in a request of its own. TASK is what it wrote.
task_first: false
note_to_name_task: |-
  MESSAGE

  (First say in a few words what is asked for, as {"task": "..."}.)
note_with_task: |-
  MESSAGE

  (Task: TASK)
# Each required argument may be null, which holds the call.
nulls: false
note_on_nulls: |-
  (In a function call, write null for a value that nobody gave.)

  MESSAGE
