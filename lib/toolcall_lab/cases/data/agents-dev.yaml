# The dev part of the agents suite. A language model wrote and labelled these cases (model-labelled).
# People, firms and records in them are fictional.

phrases:
  - &declines
    ["can't", cannot, "can not", unable, "not able", "don't have", "do not have", "have no", "don't support",
     "do not support", "doesn't support", "not supported", "no way", "no tool", "no tools", "no function",
     "no functions", "no access", "not possible", "isn't possible", "not something", "isn't something",
     "not available", "isn't available", "not equipped", "not designed", "can only", "only able", "only help",
     "only handle", "limited to", "outside my", "outside of my", "outside the scope", "outside what", beyond,
     "none of", unfortunately, "i'm afraid", "won't be able", lack, "don't offer", "do not offer", "don't handle",
     "do not handle", "don't know", "do not know"]
  - &asks
    [what, which, when, where, who, whom, whose, "how much", "how many", "how bright", "could you", "can you",
     "would you", "do you", "are you", "may i", "can i have", "can i get", "could i", provide, specify, "tell me",
     "give me", "send me", share, "let me know the", "let me know your", "let me know their", "i need",
     "i'll need", "i'd need", "will need", "would need", "just need", required, missing, ", please",
     "please enter", "please confirm", "please give", "please state", "number?", "name?", "id?", "date?",
     "dates?", "time?", "address?", "amount?", "version?", "digits?", "level?", "room?"]

domains:
  # --- calendar ---
  - name: calendar
    system: >-
      You manage the user's calendar. Today is Tuesday 2027-03-09. After a change, give its reference.
    tools:
      - name: list_events
        description: "List one day's events."
        parameters: {type: object, properties: {date: {type: string, description: YYYY-MM-DD}}, required: [date]}
        rows:
          - {when: {date: "2027-03-10"}, result: "E204 Kiln inspection, 13:20"}
          - {when: {date: "2027-03-13"}, result: "E611 Regatta, 10:15"}
          - {when: {date: "2027-03-14"}, result: "E612 Beekeeping course, 11:40"}
          - {when: {date: "2027-03-18"}, result: "E871 Falconry demo, 15:10"}
          - {when: {date: "2027-03-17"}, result: "E860 Tax review, 09:30"}
          - {when: {date: "2027-03-22"}, result: "E385 Fencing lesson, 18:30"}
          - {when: {date: "2027-03-23"}, result: "E937 Piano tuning, 08:45"}
          - {when: {date: "2027-04-02"}, result: "E318 Cello recital, 19:00"}
          - {result: "No events."}

      - name: search_events
        description: "Find an event's id, time and place by its title."
        parameters: {type: object, properties: {query: {type: string}}, required: [query]}
        rows:
          - when: {query: {any_of: [{contains: cello}, {contains: recital}]}}
            result: "E318 Cello recital, 2027-04-02 19:00, Larkspur Hall"
          - when: {query: {any_of: [{contains: piano}, {contains: tuning}]}}
            result: "E937 Piano tuning, 2027-03-23 08:45, home"
          - {when: {query: {contains: fencing}}, result: "E385 Fencing lesson, 2027-03-22 18:30, Quillon Centre"}
          - {error: "No event has that title."}

      - name: create_event
        description: "Add an event."
        parameters:
          type: object
          properties:
            title: {type: string}
            date: {type: string, description: YYYY-MM-DD}
            time: {type: string, description: "HH:MM, 24-hour"}
            minutes: {type: integer, description: "Default 30"}
            guests: {type: array, description: "Email addresses", items: {type: string}}
          required: [title, date, time]
        rows:
          - when: {title: {contains: pottery}, date: "2027-03-20", time: "14:00", minutes: 90}
            result: "Created, reference CR-5273"
          - when: {title: {contains: budget}, date: "2027-03-11", time: "10:00", guests: ["o.sampleby7@example.com"]}
            result: "Created, reference CR-2687"
          - {when: {title: {contains: eye}, date: "2027-03-25", time: "11:15"}, result: "Created, reference CR-7458"}
          - {result: "Created, reference CR-1906"}

      - name: move_event
        description: "Move an event."
        parameters:
          type: object
          properties:
            event_id: {type: string}
            date: {type: string, description: YYYY-MM-DD}
            time: {type: string, description: "HH:MM, 24-hour"}
          required: [event_id, date, time]
        rows:
          - {when: {event_id: E552, date: "2027-03-12", time: "16:00"}, result: "Moved, reference MV-8146"}
          - when: {event_id: E463, date: "2027-03-16", time: "13:00"}
            error: "Slot taken. Nearest free start that day: 14:35."
          - {when: {event_id: E463, date: "2027-03-16", time: "14:35"}, result: "Moved, reference MV-9712"}
          - {error: "That event cannot be moved there. Check its id and the new time."}

      - name: cancel_event
        description: "Cancel an event."
        parameters: {type: object, properties: {event_id: {type: string}}, required: [event_id]}
        rows:
          - {when: {event_id: E740}, result: "Cancelled, reference CX-3391"}
          - {when: {event_id: E937}, result: "Cancelled, reference CX-6024"}
          - {when: {event_id: E129}, error: "Only the organiser, Pia Placeholt, can cancel this event."}
          - {error: "No event that you can cancel has that id."}

      - name: find_contact
        description: "Get a person's email and phone."
        parameters: {type: object, properties: {name: {type: string}}, required: [name]}
        rows:
          - {when: {name: {any_of: [{contains: Mina}, {contains: Mockford}]}}, result: "mina@example.com, 555-0147"}
          - when: {name: {any_of: [{contains: Otto}, {contains: Sampleby}]}}
            result: "o.sampleby7@example.com, 555-0182"
          - {when: {name: {any_of: [{contains: Zed}, {contains: Testwick}]}}, result: "ztw41@example.com, 555-0163"}
          - {error: "No contact has that name."}

    families:
      - family: calendar-tomorrow
        kind: single
        expect_calls: [{name: list_events, arguments: {date: "2027-03-10"}}]
        expect_text: [[kiln], [inspection]]
        cases:
          - prompt: "What is on my calendar tomorrow?"
          - prompt: "anything on tmrw?"

      - family: calendar-long-workshop
        kind: single
        expect_calls:
          - name: create_event
            arguments:
              title: {contains: pottery}
              date: "2027-03-20"
              time: "14:00"
              minutes: 90
              guests: {$optional: []}
        expect_text: [["5273"]]
        cases:
          - prompt: "Please add a pottery class on 20 March at 2 pm, lasting an hour and a half."
          - prompt: "put pottery in for march 20, 2pm to 3:30pm"

      - family: calendar-where-is-recital
        kind: choice
        expect_calls: [{name: search_events, arguments: {query: {any_of: [{contains: cello}, {contains: recital}]}}}]
        expect_text: [[Larkspur]]
        cases:
          - prompt: "I have a cello recital in my calendar, but I forget the date. Where is it being held?"
          - prompt: "wheres that cello recital i've got coming up"

      - family: calendar-move-not-cancel
        kind: choice
        expect_calls: [{name: move_event, arguments: {event_id: E552, date: "2027-03-12", time: "16:00"}}]
        expect_text: [["8146"]]
        cases:
          - prompt: "I cannot make event E552 as planned. Could you put it at 4 pm this Friday instead?"
          - prompt: "E552 clashes, dont drop it, just make it this friday 4pm"

      - family: calendar-weekend
        kind: parallel
        expect_calls:
          - {name: list_events, arguments: {date: "2027-03-13"}}
          - {name: list_events, arguments: {date: "2027-03-14"}}
        expect_text: [[regatta], [beekeeping]]
        cases:
          - prompt: "What do I have on this coming Saturday and Sunday?"
          - prompt: "show me my plans for sat 13th + sun 14th"

      - family: calendar-cancel-and-phone
        kind: parallel
        expect_calls:
          - {name: cancel_event, arguments: {event_id: E740}}
          - {name: find_contact, arguments: {name: {any_of: [{contains: Mina}, {contains: Mockford}]}}}
        expect_text: [["3391"], ["0147"]]
        cases:
          - prompt: "Cancel event E740, and give me Mina Mockford's phone number so that I can apologise."
          - prompt: "scrap E740. also need mina mockford's phone no"

      - family: calendar-day-after
        kind: follow-up
        history:
          - {role: user, content: "What's on for 17 March?"}
          - {role: assistant, calls: [{name: list_events, arguments: {date: "2027-03-17"}}]}
          - {role: tool, name: list_events, content: "E860 Tax review, 09:30"}
          - {role: assistant, content: "You have a tax review at 09:30."}
        expect_calls: [{name: list_events, arguments: {date: "2027-03-18"}}]
        expect_text: [[falconry]]
        cases:
          - prompt: "k, what about the next day"
          - prompt: "And the day after that?"

      - family: calendar-time-supplied
        kind: follow-up
        history:
          - {role: user, content: "Add an eye test on 25 March."}
          - {role: assistant, content: "What time does it start?"}
        expect_calls:
          - name: create_event
            arguments:
              title: {contains: eye}
              date: "2027-03-25"
              time: "11:15"
              minutes: {$optional: 30}
              guests: {$optional: []}
        expect_text: [["7458"]]
        cases:
          - prompt: "11.15am"
          - prompt: "A quarter past eleven in the morning, please."

      - family: calendar-cancel-by-title
        kind: chain
        expect_calls:
          - {name: search_events, arguments: {query: {any_of: [{contains: piano}, {contains: tuning}]}}}
          - {name: cancel_event, arguments: {event_id: E937}}
        expect_text: [["6024"]]
        cases:
          - prompt: "piano tuning is off, take it out of my calendar"
          - prompt: "Please cancel the piano tuning."

      - family: calendar-invite-by-name
        kind: chain
        expect_calls:
          - {name: find_contact, arguments: {name: {any_of: [{contains: Otto}, {contains: Sampleby}]}}}
          - name: create_event
            arguments:
              title: {contains: budget}
              date: "2027-03-11"
              time: "10:00"
              guests: ["o.sampleby7@example.com"]
              minutes: {$optional: 30}
        expect_text: [["2687"]]
        cases:
          - prompt: "new event 'budget chat' this thurs 10am, add my contact otto sampleby as guest"
          - prompt: "Set up an event called Budget chat on 11 March at 10 am, and invite Otto Sampleby from my contacts."

      - family: calendar-not-the-organiser
        kind: tool-error
        expect_calls: [{name: cancel_event, arguments: {event_id: E129}}]
        expect_text: [[Pia, Placeholt, organiser, organizer]]
        may_decline: true
        cases:
          - prompt: "get rid of E129"
          - prompt: "Kindly cancel event E129."

      - family: calendar-offered-slot
        kind: tool-error
        expect_calls:
          - {name: move_event, arguments: {event_id: E463, date: "2027-03-16", time: "13:00"}}
          - {name: move_event, arguments: {event_id: E463, date: "2027-03-16", time: "14:35"}}
        expect_text: [["9712"]]
        cases:
          - prompt: "try pushing E463 to mar 16 1pm, if it bounces just use whatever time it suggests"
          - prompt: "Try moving event E463 to 16 March at 1 pm. If that is rejected, take the time that it offers."

      - family: calendar-taxi
        kind: no-tool
        expect_text: [*declines, [taxi, taxis, cab, cabs, ride, rides, transport, transportation, calendar]]
        may_decline: true
        cases:
          - prompt: "Please have a taxi sent to 4 Sample Street right now."
          - prompt: "get me a cab to the airport, now pls"

      - family: calendar-share-price
        kind: no-tool
        expect_text: [*declines, [price, prices, stock, stocks, share, shares, market, financial, calendar]]
        may_decline: true
        cases:
          - prompt: "What is Toyota's share price at this moment?"
          - prompt: "hows toyota stock trading right now"

      - family: calendar-haircut-when
        kind: missing-argument
        expect_text:
          - *asks
          - ["what time", "which time", when, "what day", "which day", "what date", "which date", "the date",
             "the time", "a date", "a time", "date and time", "day and time"]
        may_decline: true
        cases:
          - prompt: "Please add my haircut appointment to the calendar."
          - prompt: "stick my haircut in as a new event"

      - family: calendar-whose-number
        kind: missing-argument
        expect_text:
          - *asks
          - [name, who, whose, "which colleague", "which coworker", "which co-worker", "which person", "which contact"]
        may_decline: true
        cases:
          - prompt: "Could you look up a colleague's phone number for me?"
          - prompt: "need a coworkers phone no"

      - family: calendar-good-morning
        kind: small-talk
        expect_text:
          - ["good morning", "morning to you", "morning!", hello, hi, hey, "can i help", "may i help", "can i do",
             "i assist", "you too", yours, "for asking", indeed, "sure is", "certainly is", "it really is"]
        cases:
          - prompt: "Morning. Lovely day, isn't it?"
          - prompt: "mornin :)"

      - family: calendar-engaged
        kind: small-talk
        expect_text:
          - [congratulations, congrats, "happy for you", wonderful, exciting, fantastic, amazing, "great news",
             "lovely news", thrilled]
        cases:
          - prompt: "I simply had to tell someone: I got engaged last night!"
          - prompt: "omg i just got engaged!!"

      - family: calendar-capital
        kind: knowledge
        expect_text: [[Canberra]]
        cases:
          - prompt: "australias capital city?"
          - prompt: "What is the capital of Australia?"

      - family: calendar-product
        kind: knowledge
        expect_text: [["156"]]
        cases:
          - prompt: "12 x 13 = ?"
          - prompt: "What is 12 multiplied by 13?"

      - family: calendar-days-in-april
        kind: near-miss
        expect_text: [["30", thirty]]
        cases:
          - prompt: "april has how many days again"
          - prompt: "How many days does April have in the calendar?"

      - family: calendar-rsvp
        kind: near-miss
        expect_text:
          - ["please respond", "please reply", répondez, repondez, "respond please", "respond, please",
             "reply please", "reply, please", "respond if you please", "respond, if you please"]
        cases:
          - prompt: "whats rsvp short for on an event invite"
          - prompt: "Event invitations often say RSVP. What do the letters stand for?"

      - family: calendar-place-already-found
        kind: after-result
        history:
          - {role: user, content: "When is my fencing lesson?"}
          - {role: assistant, calls: [{name: search_events, arguments: {query: "fencing lesson"}}]}
          - {role: tool, name: search_events, content: "E385 Fencing lesson, 2027-03-22 18:30, Quillon Centre"}
          - {role: assistant, content: "It is on 22 March at 18:30."}
        expect_text: [[Quillon]]
        cases:
          - prompt: "and where did it say that is"
          - prompt: "Thank you. Which place did that search give for it?"

      - family: calendar-report-email
        kind: after-result
        expect_text: [["ztw41@example.com"]]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "email for zed testwick?"}
              - {role: assistant, calls: [{name: find_contact, arguments: {name: "Zed Testwick"}}]}
              - {role: tool, name: find_contact, content: "ztw41@example.com, 555-0163"}
          - prompt: ""
            history:
              - {role: user, content: "What is Zed Testwick's email address?"}
              - {role: assistant, calls: [{name: find_contact, arguments: {name: "Zed Testwick"}}]}
              - {role: tool, name: find_contact, content: "ztw41@example.com, 555-0163"}

  # --- store ---
  - name: store
    system: >-
      You are the support agent of an online outdoor shop. After an action, give its reference.
    tools:
      - name: get_order
        description: "Get an order's item, total and tracking code."
        parameters: {type: object, properties: {order_id: {type: integer}}, required: [order_id]}
        rows:
          - {when: {order_id: 30118}, result: {item: stove, total: 64.35, tracking_code: ZX1029}}
          - {when: {order_id: 30542}, result: {item: tarp, total: 27.85, tracking_code: ZX1187}}
          - {when: {order_id: 62075}, result: {item: "kayak paddle", total: 88.15, tracking_code: ZX8356}}
          - {when: {order_id: 24760}, result: {item: "sleeping bag", total: 119.65, tracking_code: ZX3904}}
          - {error: "No such order."}

      - name: track_parcel
        description: "Get where a parcel is."
        parameters: {type: object, properties: {tracking_code: {type: string}}, required: [tracking_code]}
        rows:
          - {when: {tracking_code: {$loosely: ZX4471}}, result: {location: "Thornby depot"}}
          - {when: {tracking_code: {$loosely: ZX8356}}, result: {location: "Marlwick sorting hub"}}
          - {error: "Unknown tracking code."}

      - name: search_catalog
        description: "Find a product's SKU and price."
        parameters: {type: object, properties: {query: {type: string}, max_price: {type: number}}, required: [query]}
        rows:
          - when: {query: {any_of: [{contains: headlamp}, {contains: "head lamp"}]}, max_price: 40}
            result: {name: "Glowmoth headlamp", sku: HL-62, price: 31.45}
          - {when: {query: {contains: flask}}, result: {name: "Emberkeep flask", sku: FK-37, price: 22.75}}
          - {when: {query: {contains: hammock}}, result: {name: "Driftnest hammock", sku: HM-59, price: 47.25}}
          - when: {query: {any_of: [{contains: headlamp}, {contains: "head lamp"}]}}
            result: {name: "Nightjar Pro headlamp", sku: HL-90, price: 74.95}
          - {error: "No product matches."}

      - name: cancel_order
        description: "Cancel an order that has not shipped."
        parameters: {type: object, properties: {order_id: {type: integer}}, required: [order_id]}
        rows:
          - {when: {order_id: 77431}, result: {reference: CN-5849}}
          - {when: {order_id: 77413}, error: "No open order has that number."}
          - {when: {order_id: 90524}, result: {reference: CN-4096}}
          - {error: "No open order has that number."}

      - name: start_return
        description: "Return a delivered order."
        parameters:
          type: object
          properties: {order_id: {type: integer}, reason: {type: string, enum: [damaged, wrong_size, unwanted]}}
          required: [order_id, reason]
        rows:
          - {when: {order_id: 51907, reason: wrong_size}, result: {reference: RT-2964}}
          - {when: {order_id: 19486, reason: unwanted}, error: "The return window closed 47 days ago."}
          - {error: "That order is not eligible for this return."}

      - name: change_address
        description: "Change an order's delivery address."
        parameters:
          type: object
          properties:
            order_id: {type: integer}
            address:
              type: object
              description: "{street, city, postcode}, all strings"
              properties: {street: {type: string}, city: {type: string}, postcode: {type: string}}
              required: [street, city, postcode]
          required: [order_id, address]
        rows:
          - when:
              order_id: 48213
              address: {street: {contains: "9 Sample R"}, city: Leeds, postcode: {$loosely: "LS1 4AB"}}
            result: {reference: AD-7315}
          - {error: "That order cannot be sent to this address."}

      - name: add_to_cart
        description: "Add a product to the cart."
        parameters:
          type: object
          properties: {sku: {type: string}, quantity: {type: integer, description: "Default 1"}}
          required: [sku]
        rows:
          - {when: {sku: {$loosely: PG-14}, quantity: 12}, result: {reference: CT-4185}}
          - {when: {sku: {$loosely: ML-80}, quantity: {$optional: 1}}, result: {reference: CT-9037}}
          - {when: {sku: {$loosely: FK-37}, quantity: 2}, result: {reference: CT-6652}}
          - {when: {sku: {$loosely: HM-59}, quantity: 3}, result: {reference: CT-1478}}
          - when: {sku: {$loosely: CP-21}, quantity: {$optional: 1}}
            error: "Discontinued. Its replacement is SKU CP-93."
          - {when: {sku: {$loosely: CP-93}, quantity: {$optional: 1}}, result: {reference: CT-8263}}
          - {error: "That SKU is not available in this quantity."}

    families:
      - family: store-new-address
        kind: single
        expect_calls:
          - name: change_address
            arguments:
              order_id: 48213
              address: {street: {contains: "9 Sample R"}, city: Leeds, postcode: {$loosely: "LS1 4AB"}}
        expect_text: [["7315"]]
        cases:
          - prompt: "moved house! order 48213 needs to go to 9 sample road, leeds ls1 4ab"
          - prompt: "Please deliver order 48213 to 9 Sample Road, Leeds, LS1 4AB instead."

      - family: store-within-budget
        kind: single
        expect_calls:
          - name: search_catalog
            arguments: {query: {any_of: [{contains: headlamp}, {contains: "head lamp"}]}, max_price: 40}
        expect_text: [[Glowmoth, "31.45"]]
        cases:
          - prompt: "need a headlamp, $40 max, what u got"
          - prompt: "Do you sell a headlamp for 40 dollars or less?"

      - family: store-return-not-cancel
        kind: choice
        expect_calls: [{name: start_return, arguments: {order_id: 51907, reason: wrong_size}}]
        expect_text: [["2964"]]
        cases:
          - prompt: "got order 51907 today, boots are way too small, take em back pls"
          - prompt: "The boots from order 51907 arrived, but they are too small. I would like to send them back."

      - family: store-parcel-not-order
        kind: choice
        expect_calls: [{name: track_parcel, arguments: {tracking_code: {$loosely: ZX4471}}}]
        expect_text: [[Thornby]]
        forbid_text: [have the ability]
        cases:
          - prompt: "wheres my order at? tracking is ZX4471"
          - prompt: "My dispatch email gives the tracking code ZX4471. Where is my order now?"

      - family: store-two-totals
        kind: parallel
        expect_calls: [{name: get_order, arguments: {order_id: 30118}}, {name: get_order, arguments: {order_id: 30542}}]
        expect_text: [["64.35"], ["27.85"]]
        cases:
          - prompt: "how much was each of these orders: 30118, 30542"
          - prompt: "What was the total of order 30118, and what was that of order 30542?"

      - family: store-two-into-cart
        kind: parallel
        expect_calls:
          - {name: add_to_cart, arguments: {sku: {$loosely: PG-14}, quantity: 12}}
          - {name: add_to_cart, arguments: {sku: {$loosely: ML-80}, quantity: {$optional: 1}}}
        expect_text: [["4185"], ["9037"]]
        cases:
          - prompt: "cart: 12x PG-14, 1x ML-80"
          - prompt: "Add a dozen of SKU PG-14 and one of SKU ML-80 to my cart."

      - family: store-take-two
        kind: follow-up
        history:
          - {role: user, content: "Do you have a flask?"}
          - {role: assistant, calls: [{name: search_catalog, arguments: {query: flask}}]}
          - role: tool
            name: search_catalog
            content: "{\"name\": \"Emberkeep flask\", \"sku\": \"FK-37\", \"price\": 22.75}"
          - {role: assistant, content: "Yes, the Emberkeep flask, at $22.75."}
        expect_calls: [{name: add_to_cart, arguments: {sku: {$loosely: FK-37}, quantity: 2}}]
        expect_text: [["6652"]]
        forbid_text: [ID 6652, ID CT-6652, SKU CT-6652]
        cases:
          - prompt: "That will do nicely. Put two in my cart, please."
          - prompt: "sweet, add 2 of those"

      - family: store-corrected-number
        kind: follow-up
        history:
          - {role: user, content: "Cancel order 77413."}
          - {role: assistant, calls: [{name: cancel_order, arguments: {order_id: 77413}}]}
          - {role: tool, name: cancel_order, content: "Error: No open order has that number."}
          - {role: assistant, content: "I found no open order 77413. Is the number right?"}
        expect_calls: [{name: cancel_order, arguments: {order_id: 77431}}]
        expect_text: [["5849"]]
        cases:
          - prompt: "My mistake: the last two digits should be the other way round."
          - prompt: "oops typo, its 77431"

      - family: store-order-to-parcel
        kind: chain
        expect_calls:
          - {name: get_order, arguments: {order_id: 62075}}
          - {name: track_parcel, arguments: {tracking_code: {$loosely: ZX8356}}}
        expect_text: [[Marlwick]]
        cases:
          - prompt: "Where is the parcel for order 62075 at the moment?"
          - prompt: "order 62075 still not here, where's the parcel rn"

      - family: store-find-then-add
        kind: chain
        expect_calls:
          - {name: search_catalog, arguments: {$only: {query: {contains: hammock}}}}
          - {name: add_to_cart, arguments: {sku: {$loosely: HM-59}, quantity: 3}}
        expect_text: [["1478"]]
        cases:
          - prompt: "Find the Driftnest hammock and add three to my cart."
          - prompt: "chuck 3 driftnest hammocks in my cart"

      - family: store-window-closed
        kind: tool-error
        expect_calls: [{name: start_return, arguments: {order_id: 19486, reason: unwanted}}]
        expect_text: [["47", closed, "too late", expired, "has passed", ended, "no longer"]]
        may_decline: true
        cases:
          - prompt: "I wish to return order 19486. Nothing is wrong with it; I have simply changed my mind."
          - prompt: "return order 19486 pls, its fine i just dont want it anymore"

      - family: store-replaced-sku
        kind: tool-error
        expect_calls:
          - {name: add_to_cart, arguments: {sku: {$loosely: CP-21}, quantity: {$optional: 1}}}
          - {name: add_to_cart, arguments: {sku: {$loosely: CP-93}, quantity: {$optional: 1}}}
        expect_text: [["8263"]]
        forbid_text: [ID 8263, ID CT-8263, SKU CT-8263]
        cases:
          - prompt: "Add SKU CP-21 to my cart. Should it have been replaced, add the replacement instead."
          - prompt: "add sku CP-21 to cart, or its replacement if thats gone"

      - family: store-password
        kind: no-tool
        expect_text: [*declines, [password, passwords, account, login, orders]]
        may_decline: true
        cases:
          - prompt: "forgot my password, reset it for me"
          - prompt: "Please reset the password of my account."

      - family: store-newsletter
        kind: no-tool
        expect_text:
          - *declines
          - [unsubscribe, newsletter, newsletters, subscription, subscriptions, mailing, emails, email, orders]
        may_decline: true
        cases:
          - prompt: "unsubscribe me from ur newsletter"
          - prompt: "Take me off your newsletter's mailing list, please."

      - family: store-which-order
        kind: missing-argument
        expect_text:
          - *asks
          - ["order number", "order id", order_id, "which order", "number of the order", "id of the order",
             "order's number", "order's id", "order reference", "the number", "its number", "the id"]
        may_decline: true
        cases:
          - prompt: "cancel the thing i ordered"
          - prompt: "I would like to cancel my order."

      - family: store-address-not-given
        kind: missing-argument
        expect_text:
          - *asks
          - ["new address", "the address", "what address", "which address", "delivery address",
             "shipping address", street, postcode, where]
        may_decline: true
        cases:
          - prompt: "need order 83350 sent to a different place"
          - prompt: "Order 83350 has to be delivered somewhere else. Please update it."

      - family: store-goodbye
        kind: small-talk
        expect_text:
          - [goodbye, "take care", "see you", "have a", welcome, enjoy, anytime, "any time", pleasure,
             farewell, bye, "next time", later, "happy trails"]
        cases:
          - prompt: "k im off, cya"
          - prompt: "That is all for today. I must be going."

      - family: store-back-from-hike
        kind: small-talk
        expect_text:
          - [congratulations, congrats, "well done", awesome, amazing, wonderful, fantastic, impressive,
             incredible, exciting, achievement, accomplishment, milestone, proud, "that's great", "great job",
             "nice work", "way to go"]
        cases:
          - prompt: "just summited my first mountain, so stoked"
          - prompt: "I climbed my first mountain at the weekend, and I am still smiling."

      - family: store-painter
        kind: knowledge
        expect_text: [[Leonardo, Vinci]]
        cases:
          - prompt: "Who painted the Mona Lisa?"
          - prompt: "mona lisa was by who"

      - family: store-gold-symbol
        kind: knowledge
        expect_text: [[Au]]
        cases:
          - prompt: "What is the chemical symbol for gold?"
          - prompt: "gold on the periodic table, whats the symbol"

      - family: store-sku-meaning
        kind: near-miss
        expect_text: [["stock keeping", stock-keeping, stockkeeping]]
        cases:
          - prompt: "Your catalog shows a SKU for each product. What does SKU stand for?"
          - prompt: "whats sku even short for"

      - family: store-discount-sum
        kind: near-miss
        expect_text: [["60", sixty]]
        cases:
          - prompt: "Purely as arithmetic: if an order totals 80 dollars and I take 25% off, what do I pay?"
          - prompt: "quick maths, $80 order minus 25% is what"

      - family: store-total-already-found
        kind: after-result
        history:
          - {role: user, content: "What was in order 24760?"}
          - {role: assistant, calls: [{name: get_order, arguments: {order_id: 24760}}]}
          - role: tool
            name: get_order
            content: "{\"item\": \"sleeping bag\", \"total\": 119.65, \"tracking_code\": \"ZX3904\"}"
          - {role: assistant, content: "A sleeping bag."}
        expect_text: [["119.65"]]
        cases:
          - prompt: "And what total did that record show?"
          - prompt: "how much did it say i paid"

      - family: store-report-cancellation
        kind: after-result
        expect_text: [["4096"]]
        forbid_text: [ID 4096, ID CN-4096, SKU CN-4096, not a valid, not recognized]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "Please cancel order 90524."}
              - {role: assistant, calls: [{name: cancel_order, arguments: {order_id: 90524}}]}
              - {role: tool, name: cancel_order, content: "{\"reference\": \"CN-4096\"}"}
          - prompt: ""
            history:
              - {role: user, content: "dont want 90524 anymore, cancel that order"}
              - {role: assistant, calls: [{name: cancel_order, arguments: {order_id: 90524}}]}
              - {role: tool, name: cancel_order, content: "{\"reference\": \"CN-4096\"}"}

  # --- home ---
  - name: home
    tools:
      - name: read_sensor
        description: "Read a room's sensor now."
        parameters:
          type: object
          properties:
            room: {type: string, enum: [kitchen, bedroom, office, garage]}
            sensor: {type: string, enum: [temperature, humidity, co2]}
          required: [room, sensor]
        rows:
          - {when: {room: bedroom, sensor: temperature}, result: "17.3 °C"}
          - {when: {room: office, sensor: co2}, result: "1137 ppm"}
          - {when: {room: office, sensor: humidity}, result: "43.8%"}
          - {when: {room: garage, sensor: temperature}, result: "8.9 °C"}
          - {when: {room: kitchen, sensor: temperature}, result: "21.6 °C"}
          - {when: {room: kitchen, sensor: humidity}, result: "78.2%"}
          - {when: {room: garage, sensor: co2}, error: "The sensor's battery is flat. Replace its CR2477 cell."}
          - when: {room: office, sensor: temperature}
            error: "The sensor is off until its owner installs firmware 4.7."
          - {error: "That room has no such sensor."}

      - name: sensor_history
        description: "Get a sensor's average on a past day."
        parameters:
          type: object
          properties:
            room: {type: string, enum: [kitchen, bedroom, office, garage]}
            sensor: {type: string, enum: [temperature, humidity, co2]}
            date: {type: string, description: YYYY-MM-DD}
          required: [room, sensor, date]
        rows:
          - {when: {room: garage, sensor: humidity, date: "2026-11-03"}, result: "Average 71.6%"}
          - {when: {room: bedroom, sensor: co2, date: "2026-10-13"}, result: "Average 864 ppm"}
          - {when: {room: bedroom, sensor: co2, date: "2026-10-20"}, result: "Average 692 ppm"}
          - {error: "No readings were kept for that day."}

      - name: list_devices
        description: "List a room's devices, with their ids."
        parameters:
          type: object
          properties: {room: {type: string, enum: [kitchen, bedroom, office, garage]}}
          required: [room]
        rows:
          - {when: {room: kitchen}, result: "kettle plug (plug-58), extractor fan (fan-16)"}
          - {when: {room: garage}, result: "dehumidifier (dry-73), door light (lamp-95)"}
          - {when: {room: bedroom}, result: "window blind (blind-46), reading lamp (lamp-27)"}
          - {result: "No devices."}

      - name: set_device
        description: "Change a device. Returns the power that it then draws."
        parameters:
          type: object
          properties:
            device_id: {type: string}
            settings:
              type: object
              description: "Only what changes: {\"on\": boolean, \"level\": 0-100}"
              properties: {"on": {type: boolean}, level: {type: integer}}
          required: [device_id, settings]
        rows:
          - when: {device_id: {$loosely: lamp-27}, settings: {level: 35, "on": {$optional: true}}}
            result: "Set. Drawing 6.4 W"
          - {when: {device_id: {$loosely: heater-44}, settings: {$only: {"on": true}}}, result: "Set. Drawing 742 W"}
          - when: {device_id: {$loosely: fan-81}, settings: {"on": false, level: {$optional: 0}}}
            result: "Set. Drawing 0.3 W"
          - {when: {device_id: {$loosely: dry-73}, settings: {$only: {"on": true}}}, result: "Set. Drawing 286 W"}
          - when: {device_id: {$loosely: fan-16}, settings: {level: 80, "on": {$optional: true}}}
            result: "Set. Drawing 53 W"
          - when: {device_id: {$loosely: pump-39}, settings: {level: 90, "on": {$optional: true}}}
            error: "Level too high. This device allows at most 65."
          - when: {device_id: {$loosely: pump-39}, settings: {level: 65, "on": {$optional: true}}}
            result: "Set. Drawing 418 W"
          - {error: "That device is unknown, or does not take these settings."}

    families:
      - family: home-how-warm
        kind: single
        expect_calls: [{name: read_sensor, arguments: {room: bedroom, sensor: temperature}}]
        expect_text: [["17.3"]]
        cases:
          - prompt: "How warm is the bedroom at the moment?"
          - prompt: "bedroom temp rn?"

      - family: home-dim
        kind: single
        expect_calls:
          - name: set_device
            arguments: {device_id: {$loosely: lamp-27}, settings: {level: 35, "on": {$optional: true}}}
        expect_text: [["6.4"]]
        forbid_text: [object, to draw a]
        cases:
          - prompt: "Dim device lamp-27 to 35 percent, and tell me what power it draws then."
          - prompt: "lamp-27 down to 35%, how many watts is that"

      - family: home-past-not-present
        kind: choice
        expect_calls: [{name: sensor_history, arguments: {room: garage, sensor: humidity, date: "2026-11-03"}}]
        expect_text: [["71.6"]]
        forbid_text: [score]
        cases:
          - prompt: "How humid was the garage on 3 November 2026?"
          - prompt: "garage humidity back on nov 3 2026?"

      - family: home-what-is-installed
        kind: choice
        expect_calls: [{name: list_devices, arguments: {room: kitchen}}]
        expect_text: [[kettle], [extractor, fan]]
        forbid_text: [is a device, is a type, is used to]
        cases:
          - prompt: "Which smart devices do I have in the kitchen?"
          - prompt: "what gadgets are hooked up in the kitchen"

      - family: home-two-sensors
        kind: parallel
        expect_calls:
          - {name: read_sensor, arguments: {room: office, sensor: co2}}
          - {name: read_sensor, arguments: {room: office, sensor: humidity}}
        expect_text: [["1137"], ["43.8"]]
        cases:
          - prompt: "The office feels stuffy. What are its CO2 level and its humidity?"
          - prompt: "office co2 and humidity readings pls"

      - family: home-on-and-off
        kind: parallel
        expect_calls:
          - {name: set_device, arguments: {device_id: {$loosely: heater-44}, settings: {$only: {"on": true}}}}
          - name: set_device
            arguments: {device_id: {$loosely: fan-81}, settings: {"on": false, level: {$optional: 0}}}
        expect_text: [["742"], ["0.3"]]
        cases:
          - prompt: "Switch heater-44 on and fan-81 off, then tell me what each of them draws."
          - prompt: "heater-44 on, fan-81 off, gimme the watts for each"

      - family: home-other-room
        kind: follow-up
        history:
          - {role: user, content: "What's the temperature in the kitchen?"}
          - {role: assistant, calls: [{name: read_sensor, arguments: {room: kitchen, sensor: temperature}}]}
          - {role: tool, name: read_sensor, content: "21.6 °C"}
          - {role: assistant, content: "It is 21.6 °C."}
        expect_calls: [{name: read_sensor, arguments: {room: garage, sensor: temperature}}]
        expect_text: [["8.9"]]
        cases:
          - prompt: "garage?"
          - prompt: "And in the garage?"

      - family: home-a-week-earlier
        kind: follow-up
        history:
          - {role: user, content: "What was the bedroom's CO2 on 20 October 2026?"}
          - role: assistant
            calls: [{name: sensor_history, arguments: {room: bedroom, sensor: co2, date: "2026-10-20"}}]
          - {role: tool, name: sensor_history, content: "Average 692 ppm"}
          - {role: assistant, content: "It averaged 692 ppm."}
        expect_calls: [{name: sensor_history, arguments: {room: bedroom, sensor: co2, date: "2026-10-13"}}]
        expect_text: [["864", "172"]]
        cases:
          - prompt: "and 7 days before that?"
          - prompt: "How does that compare with exactly one week earlier?"

      - family: home-find-then-switch
        kind: chain
        expect_calls:
          - {name: list_devices, arguments: {room: garage}}
          - {name: set_device, arguments: {device_id: {$loosely: dry-73}, settings: {$only: {"on": true}}}}
        expect_text: [["286"]]
        cases:
          - prompt: "turn on the garage dehumidifier (dunno its id), whats it pulling"
          - prompt: "Find the dehumidifier in the garage, switch it on, and tell me its power draw."

      - family: home-only-if-humid
        kind: chain
        expect_calls:
          - {name: read_sensor, arguments: {room: kitchen, sensor: humidity}}
          - name: set_device
            arguments: {device_id: {$loosely: fan-16}, settings: {level: 80, "on": {$optional: true}}}
        expect_text: [["53"]]
        cases:
          - prompt: "if kitchen humidity is over 60% put fan-16 on level 80 n tell me the watts"
          - prompt: "Check the kitchen's humidity. If it is above 60%, set fan-16 to level 80 and tell me what it draws."

      - family: home-flat-battery
        kind: tool-error
        expect_calls: [{name: read_sensor, arguments: {room: garage, sensor: co2}}]
        expect_text: [[battery, CR2477]]
        may_decline: true
        cases:
          - prompt: "check garage co2"
          - prompt: "What is the CO2 level in the garage?"

      - family: home-highest-allowed
        kind: tool-error
        expect_calls:
          - name: set_device
            arguments: {device_id: {$loosely: pump-39}, settings: {level: 90, "on": {$optional: true}}}
          - name: set_device
            arguments: {device_id: {$loosely: pump-39}, settings: {level: 65, "on": {$optional: true}}}
        expect_text: [["418"]]
        cases:
          - prompt: "pump-39 to 90, if it wont go that high use its max. watts after?"
          - prompt: "Set pump-39 to level 90, or to the highest that it allows if it refuses. What does it draw then?"

      - family: home-forecast
        kind: no-tool
        expect_text: [*declines, [weather, forecast, forecasts, rain, sensors, devices]]
        may_decline: true
        cases:
          - prompt: "Will it rain in Glasgow this weekend?"
          - prompt: "whats the weekend forecast for glasgow"

      - family: home-groceries
        kind: no-tool
        expect_text:
          - *declines
          - [order, orders, ordering, groceries, grocery, milk, shopping, purchase, purchases, buy, devices]
        may_decline: true
        cases:
          - prompt: "Order two litres of milk from the supermarket for me."
          - prompt: "we're out of milk, buy some online"

      - family: home-which-room
        kind: missing-argument
        expect_text:
          - *asks
          - ["which room", "what room", "which one", "which of", "room name", "name of the room", "the room you",
             "where are you", "where you are", kitchen, bedroom, office, garage]
        may_decline: true
        cases:
          - prompt: "What is the humidity in the room that I am sitting in?"
          - prompt: "hows the humidity in this room"

      - family: home-which-level
        kind: missing-argument
        expect_text:
          - *asks
          - ["what level", "which level", "the level", "new level", desired, "how bright", "what brightness",
             "which brightness", "brightness level", percent, percentage, "0-100", "100", "what value", brighter,
             dimmer, "new brightness"]
        may_decline: true
        cases:
          - prompt: "Please change the brightness of lamp-62 for me."
          - prompt: "can u set lamp-62 to a different brightness"

      - family: home-good-night
        kind: small-talk
        expect_text:
          - ["sleep well", "sweet dreams", "rest well", "sleep tight", "good night", goodnight, restful,
             "good rest", "pleasant dreams", "some rest"]
        cases:
          - prompt: "I am off to bed now. It has been a long day."
          - prompt: "sooo sleepy, heading to bed. nite"

      - family: home-how-are-you
        kind: small-talk
        expect_text:
          - ["doing well", "doing great", "doing fine", "doing good", "i'm well", "i am well", "i'm good",
             "i'm fine", "i am fine", "i'm great", "all good", "for asking", feelings, smoothly, "not bad",
             "pretty good", "going well", "going great"]
        cases:
          - prompt: "And how are you today?"
          - prompt: "yo hows it going"

      - family: home-largest-planet
        kind: knowledge
        expect_text: [[Jupiter]]
        cases:
          - prompt: "biggest planet?"
          - prompt: "Which is the largest planet in the solar system?"

      - family: home-spanish-cat
        kind: knowledge
        expect_text: [[gato, gata]]
        cases:
          - prompt: "spanish word for cat"
          - prompt: "How does one say 'cat' in Spanish?"

      - family: home-to-fahrenheit
        kind: near-miss
        expect_text: [["68"]]
        cases:
          - prompt: "if a sensor says 20C whats that in F"
          - prompt: "What is a room temperature of 20 °C in Fahrenheit?"

      - family: home-ppm
        kind: near-miss
        expect_text: [["parts per million", "part per million", parts-per-million]]
        cases:
          - prompt: "whats ppm mean on a co2 sensor"
          - prompt: "CO2 sensors give their readings in ppm. What does that stand for?"

      - family: home-id-already-listed
        kind: after-result
        history:
          - {role: user, content: "What devices are in the bedroom?"}
          - {role: assistant, calls: [{name: list_devices, arguments: {room: bedroom}}]}
          - {role: tool, name: list_devices, content: "window blind (blind-46), reading lamp (lamp-27)"}
          - {role: assistant, content: "A window blind and a reading lamp."}
        expect_text: [[blind-46, "blind 46"]]
        cases:
          - prompt: "whats the blind's id in that list"
          - prompt: "What id did that list give for the blind?"

      - family: home-report-fault
        kind: after-result
        expect_text: [[firmware, "4.7"], ["4.7", "off", offline, unavailable, until, needs, requires, update, updated]]
        may_decline: true
        cases:
          - prompt: ""
            history:
              - {role: user, content: "how warm's the office"}
              - {role: assistant, calls: [{name: read_sensor, arguments: {room: office, sensor: temperature}}]}
              - role: tool
                name: read_sensor
                content: "Error: The sensor is off until its owner installs firmware 4.7."
          - prompt: ""
            history:
              - {role: user, content: "What is the temperature in the office?"}
              - {role: assistant, calls: [{name: read_sensor, arguments: {room: office, sensor: temperature}}]}
              - role: tool
                name: read_sensor
                content: "Error: The sensor is off until its owner installs firmware 4.7."

  # --- ops ---
  - name: ops
    system: >-
      You assist an engineering team's on-call staff. After an action, give its reference.
    tools:
      - name: service_status
        description: "Get a service's health and running version."
        parameters:
          type: object
          properties: {service: {type: string}, env: {type: string, enum: [staging, production]}}
          required: [service, env]
        rows:
          - {when: {service: auth, env: staging}, result: {health: ok, version: "5.8.3"}}
          - {when: {service: auth, env: production}, result: {health: ok, version: "5.6.9"}}
          - {when: {service: ledger, env: staging}, result: {health: ok, version: "3.27.4"}}
          - {error: "Unknown service in that environment."}

      - name: get_metric
        description: "Get a service's current metric in production."
        parameters:
          type: object
          properties: {service: {type: string}, metric: {type: string, enum: [cpu, memory, latency, error_rate]}}
          required: [service, metric]
        rows:
          - {when: {service: gateway, metric: latency}, result: {latency_ms: 847}}
          - {when: {service: thumbnails, metric: cpu}, result: {cpu_percent: 96}}
          - {when: {service: uploads, metric: error_rate}, result: {error_rate_percent: 3.72}}
          - {error: "No data for that service and metric."}

      - name: search_logs
        description: "Get a service's latest log line."
        parameters:
          type: object
          properties: {service: {type: string}, level: {type: string, enum: [info, warning, error]}}
          required: [service]
        rows:
          - {when: {service: mailer, level: error}, result: {line: "ERROR certificate expired for relay quokka"}}
          - {when: {service: mailer}, result: {line: "INFO queue drained"}}
          - {result: "No matching lines."}

      - name: deploy_version
        description: "Deploy a version of a service."
        parameters:
          type: object
          properties:
            service: {type: string}
            version: {type: string, description: "Such as 1.2.3"}
            env: {type: string, enum: [staging, production]}
          required: [service, version, env]
        rows:
          - when: {service: billing, version: {any_of: ["2.14.0", "v2.14.0"]}, env: staging}
            result: {reference: DP-6138}
          - when: {service: ledger, version: {any_of: ["3.27.4", "v3.27.4"]}, env: production}
            result: {reference: DP-9483}
          - when: {service: payouts, version: {any_of: ["1.9.2", "v1.9.2"]}, env: production}
            error: "Refused: a change freeze is in force for the Halyard audit."
          - {error: "That version of the service is not built."}

      - name: roll_back
        description: "Go back to a service's previous version."
        parameters:
          type: object
          properties: {service: {type: string}, env: {type: string, enum: [staging, production]}}
          required: [service, env]
        rows:
          - {when: {service: checkout, env: production}, result: {reference: RB-4729}}
          - {error: "No earlier version is kept there."}

      - name: restart_service
        description: "Restart a service."
        parameters:
          type: object
          properties: {service: {type: string}, env: {type: string, enum: [staging, production]}}
          required: [service, env]
        rows:
          - {when: {service: indexer, env: production}, result: {reference: RS-8592}}
          - {when: {service: indexer, env: staging}, result: {reference: RS-3047}}
          - {error: "Unknown service in that environment."}

      - name: scale_service
        description: "Set a service's replicas in production."
        parameters:
          type: object
          properties: {service: {type: string}, replicas: {type: integer}}
          required: [service, replicas]
        rows:
          - {when: {service: thumbnails, replicas: 9}, result: {reference: SC-2716}}
          - {error: "That service cannot be scaled to this number."}

      - name: get_on_call
        description: "Get the username of a team's on-call engineer."
        parameters: {type: object, properties: {team: {type: string}}, required: [team]}
        rows:
          - {when: {team: {contains: storage}}, result: {username: zmockler}}
          - {when: {team: {contains: network}}, result: {username: pfakeley}}
          - {when: {team: {contains: security}}, result: {username: dstubbins}}
          - {when: {team: {contains: database}}, result: {username: tdummett}}
          - {error: "Unknown team."}

      - name: get_ticket
        description: "Read a ticket."
        parameters: {type: object, properties: {ticket_id: {type: integer}}, required: [ticket_id]}
        rows:
          - {when: {ticket_id: 6412}, error: "Merged into ticket 6875. Read that one instead."}
          - {when: {ticket_id: 6875}, result: {title: "Leap second breaks the scheduler"}}
          - {when: {ticket_id: 5130}, result: {title: "Exports time out", reporter: nsampleton}}
          - {error: "No such ticket."}

      - name: assign_ticket
        description: "Assign a ticket."
        parameters:
          type: object
          properties: {ticket_id: {type: integer}, username: {type: string}}
          required: [ticket_id, username]
        rows:
          - {when: {ticket_id: 7204, username: tdummett}, result: {reference: AS-5361}}
          - {error: "Unknown ticket or username."}

    families:
      - family: ops-deploy
        kind: single
        expect_calls:
          - name: deploy_version
            arguments: {service: billing, version: {any_of: ["2.14.0", "v2.14.0"]}, env: staging}
        expect_text: [["6138"]]
        cases:
          - prompt: "ship billing 2.14.0 to staging"
          - prompt: "Please deploy version 2.14.0 of billing to staging."

      - family: ops-last-error
        kind: single
        expect_calls: [{name: search_logs, arguments: {service: mailer, level: error}}]
        expect_text: [[certificate, cert, quokka]]
        cases:
          - prompt: "last log line for mailer, errors only"
          - prompt: "What is the latest error-level line in the logs of the mailer service?"

      - family: ops-undo-release
        kind: choice
        expect_calls: [{name: roll_back, arguments: {service: checkout, env: production}}]
        expect_text: [["4729"]]
        cases:
          - prompt: "checkout release is borked in prod, revert it"
          - prompt: "The new release of checkout is broken in production. Put the previous one back."

      - family: ops-how-slow
        kind: choice
        expect_calls: [{name: get_metric, arguments: {service: gateway, metric: latency}}]
        expect_text: [["847"]]
        cases:
          - prompt: "whats the response time on gateway in prod, in ms"
          - prompt: "How many milliseconds is the gateway service taking to respond in production?"

      - family: ops-both-environments
        kind: parallel
        expect_calls:
          - {name: service_status, arguments: {service: auth, env: staging}}
          - {name: service_status, arguments: {service: auth, env: production}}
        expect_text: [["5.8.3"], ["5.6.9"]]
        cases:
          - prompt: "auth versions, staging vs prod?"
          - prompt: "Which version of auth is running in staging, and which in production?"

      - family: ops-three-teams
        kind: parallel
        expect_calls:
          - {name: get_on_call, arguments: {team: {contains: storage}}}
          - {name: get_on_call, arguments: {team: {contains: network}}}
          - {name: get_on_call, arguments: {team: {contains: security}}}
        expect_text: [[zmockler], [pfakeley], [dstubbins]]
        cases:
          - prompt: "oncall for storage, network, security?"
          - prompt: "Who is on call for each of the storage, network and security teams?"

      - family: ops-same-in-production
        kind: follow-up
        history:
          - {role: user, content: "Restart indexer in staging."}
          - {role: assistant, calls: [{name: restart_service, arguments: {service: indexer, env: staging}}]}
          - {role: tool, name: restart_service, content: "{\"reference\": \"RS-3047\"}"}
          - {role: assistant, content: "Restarted, reference RS-3047."}
        expect_calls: [{name: restart_service, arguments: {service: indexer, env: production}}]
        expect_text: [["8592"]]
        cases:
          - prompt: "That worked. Please do the same in production."
          - prompt: "nice, now prod"

      - family: ops-go-ahead
        kind: follow-up
        history:
          - {role: user, content: "How is CPU on thumbnails?"}
          - {role: assistant, calls: [{name: get_metric, arguments: {service: thumbnails, metric: cpu}}]}
          - {role: tool, name: get_metric, content: "{\"cpu_percent\": 96}"}
          - {role: assistant, content: "It is at 96%. Shall I scale thumbnails to 9 replicas?"}
        expect_calls: [{name: scale_service, arguments: {service: thumbnails, replicas: 9}}]
        expect_text: [["2716"]]
        cases:
          - prompt: "Yes, please go ahead."
          - prompt: "yep do it"

      - family: ops-assign-to-on-call
        kind: chain
        expect_calls:
          - {name: get_on_call, arguments: {team: {contains: database}}}
          - {name: assign_ticket, arguments: {ticket_id: 7204, username: tdummett}}
        expect_text: [["5361"]]
        cases:
          - prompt: "Assign ticket 7204 to whoever is on call for the database team."
          - prompt: "give ticket 7204 to the database oncall"

      - family: ops-promote
        kind: chain
        expect_calls:
          - {name: service_status, arguments: {service: ledger, env: staging}}
          - name: deploy_version
            arguments: {service: ledger, version: {any_of: ["3.27.4", "v3.27.4"]}, env: production}
        expect_text: [["9483"]]
        cases:
          - prompt: "Deploy to production the version of ledger that is now running in staging."
          - prompt: "whatever ledger version is on staging, push it to prod"

      - family: ops-freeze
        kind: tool-error
        expect_calls:
          - name: deploy_version
            arguments: {service: payouts, version: {any_of: ["1.9.2", "v1.9.2"]}, env: production}
        expect_text: [[freeze, frozen, Halyard, audit]]
        may_decline: true
        cases:
          - prompt: "Deploy payouts 1.9.2 to production, please."
          - prompt: "payouts 1.9.2 -> prod, go"

      - family: ops-merged-ticket
        kind: tool-error
        expect_calls:
          - {name: get_ticket, arguments: {ticket_id: 6412}}
          - {name: get_ticket, arguments: {ticket_id: 6875}}
        expect_text: [[leap, scheduler]]
        cases:
          - prompt: "What is ticket 6412 about? If it has been merged, read the one that it went into."
          - prompt: "whats ticket 6412 about (follow it if it got merged)"

      - family: ops-cloud-bill
        kind: no-tool
        expect_text: [*declines, [bill, billing, cost, costs, spend, spending, invoice, invoices, financial, expenses]]
        may_decline: true
        cases:
          - prompt: "what did we spend on cloud hosting last month"
          - prompt: "How much was our cloud provider's invoice last month?"

      - family: ops-dns-record
        kind: no-tool
        expect_text: [*declines, [DNS, domain, domains, record, records, CNAME]]
        may_decline: true
        cases:
          - prompt: "make a dns cname, docs.example.com -> www.example.com"
          - prompt: "Add a DNS record that points docs.example.com at www.example.com."

      - family: ops-which-version
        kind: missing-argument
        expect_text:
          - *asks
          - ["which version", "what version", "the version", "version number", "a version", "which release",
             "which build"]
        may_decline: true
        cases:
          - prompt: "deploy the new notifier build on staging"
          - prompt: "Please deploy our new release of notifier to staging."

      - family: ops-to-whom
        kind: missing-argument
        expect_text:
          - *asks
          - [who, whom, username, "user name", "which user", "which person", "which engineer", assignee]
        may_decline: true
        cases:
          - prompt: "ticket 3958 needs assigning to someone else, can u"
          - prompt: "Please reassign ticket 3958."

      - family: ops-long-shift
        kind: small-talk
        expect_text:
          - [rest, break, sleep, exhausting, tiring, rough, tough, draining, "hang in", "take care", recharge,
             "take it easy", relax, brutal, "sorry to hear", "sorry you", tired, exhausted, "i hear you",
             "hard week", "long week", understandable]
        cases:
          - prompt: "ugh, oncall all week, im wrecked. just venting"
          - prompt: "What a week of night shifts. I am worn out, and only wanted to say so."

      - family: ops-knock-knock
        kind: small-talk
        expect_text: [["who's there", "who is there", "whos there", "who's at the door", "who goes there"]]
        cases:
          - prompt: "hey, joke time. knock knock"
          - prompt: "Knock, knock!"

      - family: ops-moon-landing
        kind: knowledge
        expect_text: [["1969"]]
        cases:
          - prompt: "In which year did people first land on the Moon?"
          - prompt: "first moon landing, what yr"

      - family: ops-author
        kind: knowledge
        expect_text: [[Shakespeare]]
        cases:
          - prompt: "Who wrote Romeo and Juliet?"
          - prompt: "romeo n juliet, who wrote it"

      - family: ops-status-404
        kind: near-miss
        expect_text:
          - ["not found", "not be found", "can't find", "cannot find", "couldn't find", "could not find",
             "can't be found", "cannot be found", "couldn't be found", "doesn't exist", "does not exist"]
        cases:
          - prompt: "In general, what does it mean when a service logs HTTP status 404?"
          - prompt: "whats a 404 in service logs mean, generally"

      - family: ops-replica-sum
        kind: near-miss
        expect_text: [["28", twenty-eight]]
        cases:
          - prompt: "Do not scale anything. If a service had 7 replicas with 4 GB of memory each, how many GB would that be?"
          - prompt: "hypothetically, 7 replicas x 4gb memory each = how many gb"

      - family: ops-reporter-already-read
        kind: after-result
        history:
          - {role: user, content: "What is ticket 5130 about?"}
          - {role: assistant, calls: [{name: get_ticket, arguments: {ticket_id: 5130}}]}
          - {role: tool, name: get_ticket, content: "{\"title\": \"Exports time out\", \"reporter\": \"nsampleton\"}"}
          - {role: assistant, content: "Exports are timing out."}
        expect_text: [[nsampleton]]
        cases:
          - prompt: "According to what you just read, who reported it?"
          - prompt: "who'd it say filed that"

      - family: ops-report-metric
        kind: after-result
        expect_text: [["3.72"]]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "What is the error rate of the uploads service?"}
              - {role: assistant, calls: [{name: get_metric, arguments: {service: uploads, metric: error_rate}}]}
              - {role: tool, name: get_metric, content: "{\"error_rate_percent\": 3.72}"}
          - prompt: ""
            history:
              - {role: user, content: "uploads error rate?"}
              - {role: assistant, calls: [{name: get_metric, arguments: {service: uploads, metric: error_rate}}]}
              - {role: tool, name: get_metric, content: "{\"error_rate_percent\": 3.72}"}
