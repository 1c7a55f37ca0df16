# The test part of the agents suite. A language model wrote and labelled these cases (model-labelled).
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
  # --- bank ---
  - name: bank
    system: >-
      You are a bank's assistant for a signed-in customer. Today is Wednesday 2027-06-16. After an action, give its
      reference.
    tools:
      - name: get_balance
        description: "Get an account's balance."
        parameters:
          type: object
          properties: {account: {type: string, enum: [checking, savings, business]}}
          required: [account]
        rows:
          - {when: {account: savings}, result: {balance: 8243.17}}
          - {when: {account: business}, result: {balance: 617.38}}
          - {when: {account: checking}, result: {balance: 2471.09}}
          - {error: "That account is not available."}

      - name: list_transactions
        description: "List an account's transactions between two dates, inclusive."
        parameters:
          type: object
          properties:
            account: {type: string, enum: [checking, savings, business]}
            start: {type: string, description: YYYY-MM-DD}
            end: {type: string, description: YYYY-MM-DD}
          required: [account, start, end]
        rows:
          - when: {account: checking, start: "2027-06-15", end: "2027-06-15"}
            result: [{merchant: "Fernwhistle Books", paid: 38.45}]
          - when: {account: business, start: "2027-04-01", end: "2027-04-30"}
            result: [{merchant: "Oxbellow Printing", paid: 412.85}]
          - when: {account: business, start: "2027-05-01", end: "2027-05-31"}
            result: [{merchant: "Tindle Couriers", paid: 96.15}]
          - when: {account: checking, start: "2027-06-03", end: "2027-06-03"}
            result: [{merchant: "Gullhaven Garage", paid: 57.95}]
          - {result: "No transactions."}

      - name: move_money
        description: "Move money between the customer's own accounts."
        parameters:
          type: object
          properties:
            source: {type: string, enum: [checking, savings, business]}
            target: {type: string, enum: [checking, savings, business]}
            amount: {type: number}
          required: [source, target, amount]
        rows:
          - {when: {source: checking, target: savings, amount: 75}, result: {reference: TR-7194}}
          - {when: {source: business, target: savings, amount: 617.38}, result: {reference: TR-4608}}
          - {when: {source: savings, target: business, amount: 120}, result: {reference: TR-2953}}
          - {error: "That transfer is not allowed."}

      - name: find_payee
        description: "Get a saved payee's id."
        parameters: {type: object, properties: {name: {type: string}}, required: [name]}
        rows:
          - {when: {name: {any_of: [{contains: Ida}, {contains: Fictor}]}}, result: {payee_id: P-763}}
          - {error: "No saved payee has that name."}

      - name: pay_payee
        description: "Pay someone from checking."
        parameters:
          type: object
          properties:
            payee_id: {type: string}
            amount: {type: number}
            date: {type: string, description: "YYYY-MM-DD, default today"}
          required: [payee_id, amount]
        rows:
          - {when: {payee_id: {$loosely: P-418}, amount: 250, date: "2027-07-01"}, result: {reference: PY-3826}}
          - {when: {payee_id: {$loosely: P-763}, amount: 42}, result: {reference: PY-9452}}
          - when: {payee_id: {$loosely: P-205}, amount: 3000}
            error: "Declined: over the daily limit of 1850 dollars."
          - {error: "That payment was declined. Check the payee's id and the amount."}

      - name: set_card_state
        description: "Freeze or unfreeze a card."
        parameters:
          type: object
          properties:
            last4: {type: string, description: "The card's last four digits"}
            state: {type: string, enum: [frozen, active]}
          required: [last4, state]
        rows:
          - {when: {last4: "4482", state: frozen}, result: {reference: CD-5037}}
          - {when: {last4: "9156", state: active}, result: {reference: CD-2619}}
          - {when: {last4: "7730", state: active}, result: {reference: CD-8871}}
          - {when: {last4: "7730", state: frozen}, result: {reference: CD-1345}}
          - {when: {last4: "3318", state: frozen}, error: "That card was reissued. The new one ends in 6041."}
          - {when: {last4: "6041", state: frozen}, result: {reference: CD-7723}}
          - {error: "No card that can be changed ends in those digits."}

      - name: exchange_rate
        description: "Get today's rate from US dollars."
        parameters:
          type: object
          properties: {currency: {type: string, description: "ISO code"}}
          required: [currency]
        rows:
          - {when: {currency: JPY}, result: {rate: 143.62}}
          - {when: {currency: CHF}, result: {rate: 0.874}}
          - {error: "That currency is not quoted."}

    families:
      - family: bank-savings-balance
        kind: single
        expect_calls: [{name: get_balance, arguments: {account: savings}}]
        expect_text: [["8243.17"]]
        cases:
          - prompt: "How much do I have in my savings account?"
          - prompt: "whats in savings"

      - family: bank-future-payment
        kind: single
        expect_calls: [{name: pay_payee, arguments: {payee_id: {$loosely: P-418}, amount: 250, date: "2027-07-01"}}]
        expect_text: [["3826"]]
        cases:
          - prompt: "Please pay 250 dollars to payee P-418 on the first of next month."
          - prompt: "$250 to payee P-418, send it july 1st"

      - family: bank-own-accounts
        kind: choice
        expect_calls: [{name: move_money, arguments: {source: checking, target: savings, amount: 75}}]
        expect_text: [["7194"]]
        cases:
          - prompt: "I would like to pay 75 dollars into my savings, out of checking."
          - prompt: "top up savings w/ 75 bucks from checking"

      - family: bank-spending-not-balance
        kind: choice
        expect_calls:
          - {name: list_transactions, arguments: {account: checking, start: "2027-06-15", end: "2027-06-15"}}
        expect_text: [[Fernwhistle, "38.45"]]
        cases:
          - prompt: "What went out of my checking account yesterday?"
          - prompt: "what did i spend from checking yday"

      - family: bank-two-currencies
        kind: parallel
        expect_calls:
          - {name: exchange_rate, arguments: {currency: JPY}}
          - {name: exchange_rate, arguments: {currency: CHF}}
        expect_text: [["143.62", "143.6"], ["0.874", "0.87"]]
        cases:
          - prompt: "What are today's rates for the Japanese yen and the Swiss franc?"
          - prompt: "dollar to yen and to swiss francs, rates today?"

      - family: bank-swap-cards
        kind: parallel
        expect_calls:
          - {name: set_card_state, arguments: {last4: "4482", state: frozen}}
          - {name: set_card_state, arguments: {last4: "9156", state: active}}
        expect_text: [["5037"], ["2619"]]
        cases:
          - prompt: "Freeze my card ending in 4482, and unfreeze the one ending in 9156."
          - prompt: "lock card 4482, unlock card 9156"

      - family: bank-found-the-card
        kind: follow-up
        history:
          - {role: user, content: "I lost my card ending 7730. Freeze it."}
          - {role: assistant, calls: [{name: set_card_state, arguments: {last4: "7730", state: frozen}}]}
          - {role: tool, name: set_card_state, content: "{\"reference\": \"CD-1345\"}"}
          - {role: assistant, content: "It is frozen, reference CD-1345."}
        expect_calls: [{name: set_card_state, arguments: {last4: "7730", state: active}}]
        expect_text: [["8871"]]
        cases:
          - prompt: "lol found it, switch it back on"
          - prompt: "I have just found it in my coat. Please undo that."

      - family: bank-month-before
        kind: follow-up
        history:
          - {role: user, content: "Show my business transactions for May."}
          - role: assistant
            calls: [{name: list_transactions, arguments: {account: business, start: "2027-05-01", end: "2027-05-31"}}]
          - {role: tool, name: list_transactions, content: "[{\"merchant\": \"Tindle Couriers\", \"paid\": 96.15}]"}
          - {role: assistant, content: "There was one: $96.15 to Tindle Couriers."}
        expect_calls:
          - {name: list_transactions, arguments: {account: business, start: "2027-04-01", end: "2027-04-30"}}
        expect_text: [[Oxbellow, "412.85"]]
        cases:
          - prompt: "same for april"
          - prompt: "And for the month before that?"

      - family: bank-pay-by-name
        kind: chain
        expect_calls:
          - {name: find_payee, arguments: {name: {any_of: [{contains: Ida}, {contains: Fictor}]}}}
          - name: pay_payee
            arguments: {payee_id: {$loosely: P-763}, amount: 42, date: {$optional: {any_of: ["2027-06-16", ""]}}}
        expect_text: [["9452"]]
        cases:
          - prompt: "pay ida fictor $42, shes in my payees"
          - prompt: "Please send 42 dollars to my saved payee Ida Fictor."

      - family: bank-sweep
        kind: chain
        expect_calls:
          - {name: get_balance, arguments: {account: business}}
          - {name: move_money, arguments: {source: business, target: savings, amount: 617.38}}
        expect_text: [["4608"]]
        cases:
          - prompt: "empty my business acct into savings, every cent"
          - prompt: "Move the entire balance of my business account into savings."

      - family: bank-daily-limit
        kind: tool-error
        expect_calls:
          - name: pay_payee
            arguments: {payee_id: {$loosely: P-205}, amount: 3000, date: {$optional: {any_of: ["2027-06-16", ""]}}}
        expect_text: [["1850", limit]]
        may_decline: true
        cases:
          - prompt: "send 3k to payee P-205 now"
          - prompt: "Pay 3,000 dollars to payee P-205 today."

      - family: bank-reissued-card
        kind: tool-error
        expect_calls:
          - {name: set_card_state, arguments: {last4: "3318", state: frozen}}
          - {name: set_card_state, arguments: {last4: "6041", state: frozen}}
        expect_text: [["7723"]]
        cases:
          - prompt: "freeze card 3318, or its replacement if that number's outdated"
          - prompt: "Freeze my card ending in 3318. If it has been reissued, freeze the new one."

      - family: bank-credit-score
        kind: no-tool
        expect_text: [*declines, [credit, score, scores]]
        may_decline: true
        cases:
          - prompt: "Please look up my current credit score."
          - prompt: "pull my credit score"

      - family: bank-cheque-book
        kind: no-tool
        expect_text:
          - *declines
          - [cheque, cheques, chequebook, chequebooks, checkbook, checkbooks, checks, book, books, order, ordering]
        may_decline: true
        cases:
          - prompt: "Please have a new cheque book posted to me."
          - prompt: "mail me a new checkbook"

      - family: bank-how-much
        kind: missing-argument
        expect_text: [*asks, ["how much", amount, "what sum", "how many dollars"]]
        may_decline: true
        cases:
          - prompt: "Please move some money from savings to checking."
          - prompt: "shift some cash from savings over to checking"

      - family: bank-which-card
        kind: missing-argument
        expect_text: [*asks, [digits, "which card", last4, "last four", "last 4", "card number"]]
        may_decline: true
        cases:
          - prompt: "I need to have one of my cards frozen."
          - prompt: "freeze my card!!"

      - family: bank-good-afternoon
        kind: small-talk
        expect_text:
          - ["good afternoon", "afternoon to you", "afternoon!", hello, hi, hey, "can i help", "may i help",
             "can i do", "i assist", "you too", yours, "for asking", likewise, "thank you", thanks]
        cases:
          - prompt: "Afternoon. I hope the day is treating you kindly."
          - prompt: "heya, afternoon"

      - family: bank-birthday
        kind: small-talk
        expect_text:
          - ["happy birthday", "happy 40th", "happy fortieth", "many happy returns", congratulations, congrats,
             "birthday wishes", "wonderful birthday", "great birthday", "fantastic birthday"]
        cases:
          - prompt: "I am in high spirits, for I turn forty today!"
          - prompt: "guess what, its my bday today"

      - family: bank-largest-ocean
        kind: knowledge
        expect_text: [[Pacific]]
        cases:
          - prompt: "biggest ocean?"
          - prompt: "Which is the largest ocean on Earth?"

      - family: bank-hexagon
        kind: knowledge
        expect_text: [["6", six]]
        cases:
          - prompt: "hexagon = how many sides"
          - prompt: "How many sides does a hexagon have?"

      - family: bank-atm
        kind: near-miss
        expect_text: [["automated teller", "automatic teller"]]
        cases:
          - prompt: "whats atm short for, the cash kind"
          - prompt: "I use my card at an ATM every week. What do those letters stand for?"

      - family: bank-interest-sum
        kind: near-miss
        expect_text: [["50", fifty]]
        cases:
          - prompt: "say someone has a $1000 balance at 5% a year, whats the interest after 1 yr"
          - prompt: "Not my own account, just an example: what is one year's interest on a balance of 1,000 dollars at 5%?"

      - family: bank-amount-already-listed
        kind: after-result
        history:
          - {role: user, content: "Who did I pay from checking on 3 June?"}
          - role: assistant
            calls: [{name: list_transactions, arguments: {account: checking, start: "2027-06-03", end: "2027-06-03"}}]
          - {role: tool, name: list_transactions, content: "[{\"merchant\": \"Gullhaven Garage\", \"paid\": 57.95}]"}
          - {role: assistant, content: "You paid Gullhaven Garage."}
        expect_text: [["57.95"]]
        cases:
          - prompt: "and how much was that one"
          - prompt: "How much did that entry say it was?"

      - family: bank-report-transfer
        kind: after-result
        expect_text: [["2953"]]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "120 from savings into business pls"}
              - role: assistant
                calls: [{name: move_money, arguments: {source: savings, target: business, amount: 120}}]
              - {role: tool, name: move_money, content: "{\"reference\": \"TR-2953\"}"}
          - prompt: ""
            history:
              - {role: user, content: "Transfer 120 dollars from savings to my business account."}
              - role: assistant
                calls: [{name: move_money, arguments: {source: savings, target: business, amount: 120}}]
              - {role: tool, name: move_money, content: "{\"reference\": \"TR-2953\"}"}

  # --- rail ---
  - name: rail
    system: >-
      You are a railway's booking assistant. Today is Monday 2027-09-06. After an action, give its reference.
    tools:
      - name: find_train
        description: "Find the first train of a day between two towns, and its fare."
        parameters:
          type: object
          properties:
            origin: {type: string}
            destination: {type: string}
            date: {type: string, description: YYYY-MM-DD}
            after: {type: string, description: "Earliest departure, HH:MM, 24-hour"}
          required: [origin, destination, date]
        rows:
          - when: {origin: {contains: York}, destination: {contains: Durham}, date: "2027-09-07", after: "18:00"}
            result: "Train R482, departs 18:47, fare 23.65"
          - when: {origin: {contains: Bath}, destination: {contains: Derby}, date: "2027-09-10"}
            result: "Train R126, departs 06:52, fare 41.35"
          - when: {origin: {contains: Derby}, destination: {contains: Bath}, date: "2027-09-12"}
            result: "Train R759, departs 08:19, fare 37.85"
          - when: {origin: {contains: Hull}, destination: {contains: Selby}, date: "2027-09-21"}
            result: "Train R273, departs 07:26, fare 12.15"
          - when: {origin: {contains: Ely}, destination: {contains: Norwich}, date: "2027-09-30"}
            result: "Train R804, departs 05:58, fare 19.55"
          - when: {origin: {contains: Perth}, destination: {contains: Dundee}, date: "2027-09-15"}
            result: "Train R692, departs 06:14, fare 28.95"
          - when: {origin: {contains: York}, destination: {contains: Durham}, date: "2027-09-07"}
            result: "Train R105, departs 05:41, fare 16.25"
          - {result: "No trains run then."}

      - name: train_status
        description: "Get a train's delay and platform now."
        parameters: {type: object, properties: {train: {type: string, description: "Its code"}}, required: [train]}
        rows:
          - {when: {train: R337}, result: "23 minutes late, platform 14"}
          - {when: {train: R568}, result: "On time, platform 17"}
          - {error: "That train is not running today."}

      - name: book_seats
        description: "Book seats on a train."
        parameters:
          type: object
          properties:
            train: {type: string, description: "Its code"}
            date: {type: string, description: YYYY-MM-DD}
            passengers:
              type: object
              description: "{\"adults\": integer, \"children\": integer}"
              properties: {adults: {type: integer}, children: {type: integer}}
              required: [adults]
            travel_class: {type: string, description: "Default standard", enum: [standard, first]}
          required: [train, date, passengers]
        rows:
          - when: {train: R915, date: "2027-09-18", passengers: {adults: 2, children: 3}, travel_class: first}
            result: "Booked, reference BK-6397"
          - when: {train: R273, date: "2027-09-21", passengers: {adults: 1, children: {$optional: 0}}}
            result: "Booked, reference BK-8514"
          - when: {train: R804, date: "2027-09-30", passengers: {adults: 4, children: {$optional: 0}}}
            result: "Booked, reference BK-3079"
          - when: {train: R451, date: "2027-09-25", passengers: {adults: 2, children: {$optional: 0}}}
            error: "Sold out. Relief train R996 runs ten minutes later."
          - when: {train: R996, date: "2027-09-25", passengers: {adults: 2, children: {$optional: 0}}}
            result: "Booked, reference BK-9238"
          - {error: "Those seats are not on sale."}

      - name: get_booking
        description: "Get a booking's train and seat."
        parameters: {type: object, properties: {booking_id: {type: string}}, required: [booking_id]}
        rows:
          - {when: {booking_id: {$loosely: BK-2208}}, result: "Train R640, seat 58"}
          - {when: {booking_id: {$loosely: BK-7741}}, result: "Train R568 today, seat 31"}
          - {when: {booking_id: {$loosely: BK-5486}}, result: "Train R219, seat 73"}
          - {error: "No such booking."}

      - name: refund_booking
        description: "Cancel a booking and refund it."
        parameters: {type: object, properties: {booking_id: {type: string}}, required: [booking_id]}
        rows:
          - when: {booking_id: {$loosely: BK-1652}}
            error: "Not refunded: this ticket was already scanned at Wexcombe."
          - {error: "No refundable booking has that id."}

      - name: station_info
        description: "Get facts on a town's station."
        parameters:
          type: object
          properties: {town: {type: string}, topic: {type: string, enum: [parking, hours, accessibility]}}
          required: [town, topic]
        rows:
          - {when: {town: {contains: Exeter}, topic: accessibility}, result: "Step-free by the Cobbler Lane entrance"}
          - {when: {town: {contains: Crewe}, topic: parking}, result: "Parking costs 7.45 a day"}
          - {when: {town: {contains: Preston}, topic: hours}, result: "Open 04:35 to 23:25"}
          - {when: {town: {contains: Carlisle}, topic: hours}, result: "Open 05:10 to 22:40"}
          - {error: "Nothing is listed for that station and topic."}

    families:
      - family: rail-evening-train
        kind: single
        expect_calls:
          - name: find_train
            arguments: {origin: {contains: York}, destination: {contains: Durham}, date: "2027-09-07", after: "18:00"}
        expect_text: [[R482, "18:47", "6:47"]]
        cases:
          - prompt: "york to durham tmrw, from 6pm on, whats there"
          - prompt: "Which train can I take from York to Durham tomorrow, leaving at 6 pm or later?"

      - family: rail-family-seats
        kind: single
        expect_calls:
          - name: book_seats
            arguments: {train: R915, date: "2027-09-18", passengers: {adults: 2, children: 3}, travel_class: first}
        expect_text: [["6397"]]
        cases:
          - prompt: "book R915 sept 18, 1st class, 2 adults + 3 kids"
          - prompt: "Please book first class on train R915 on 18 September, for two adults and three children."

      - family: rail-running-late
        kind: choice
        expect_calls: [{name: train_status, arguments: {train: R337}}]
        expect_text: [["23", twenty-three]]
        cases:
          - prompt: "im booked on train R337, how late is it running"
          - prompt: "I have a booking on train R337. Is it on time, and if not, how late is it?"

      - family: rail-wheelchair
        kind: choice
        expect_calls: [{name: station_info, arguments: {town: {contains: Exeter}, topic: accessibility}}]
        expect_text: [[Cobbler]]
        cases:
          - prompt: "exeter station w/ a wheelchair, which way in"
          - prompt: "Which entrance should I use to reach the trains at Exeter in a wheelchair?"

      - family: rail-there-and-back
        kind: parallel
        expect_calls:
          - name: find_train
            arguments:
              origin: {contains: Bath}
              destination: {contains: Derby}
              date: "2027-09-10"
              after: {$optional: {any_of: ["00:00", ""]}}
          - name: find_train
            arguments:
              origin: {contains: Derby}
              destination: {contains: Bath}
              date: "2027-09-12"
              after: {$optional: {any_of: ["00:00", ""]}}
        expect_text: [["41.35"], ["37.85"]]
        cases:
          - prompt: "fare each way pls: bath to derby this fri, back on sun the 12th"
          - prompt: "What is the fare from Bath to Derby on 10 September, and the fare back on 12 September?"

      - family: rail-seat-and-parking
        kind: parallel
        expect_calls:
          - {name: get_booking, arguments: {booking_id: {$loosely: BK-2208}}}
          - {name: station_info, arguments: {town: {contains: Crewe}, topic: parking}}
        expect_text: [["58"], ["7.45"]]
        cases:
          - prompt: "seat no for BK-2208? also how much is parking at crewe"
          - prompt: "Which seat do I have in booking BK-2208, and what does parking cost at Crewe?"

      - family: rail-book-that-one
        kind: follow-up
        history:
          - {role: user, content: "Is there a train from Hull to Selby on 21 September?"}
          - role: assistant
            calls: [{name: find_train, arguments: {origin: Hull, destination: Selby, date: "2027-09-21"}}]
          - {role: tool, name: find_train, content: "Train R273, departs 07:26, fare 12.15"}
          - {role: assistant, content: "Yes, R273 at 07:26, for 12.15."}
        expect_calls:
          - name: book_seats
            arguments:
              train: R273
              date: "2027-09-21"
              passengers: {adults: 1, children: {$optional: 0}}
              travel_class: {$optional: standard}
        expect_text: [["8514"]]
        cases:
          - prompt: "That suits me. Please book it for one adult."
          - prompt: "ok book it, just me, 1 adult"

      - family: rail-other-station
        kind: follow-up
        history:
          - {role: user, content: "When does Carlisle station open?"}
          - {role: assistant, calls: [{name: station_info, arguments: {town: Carlisle, topic: hours}}]}
          - {role: tool, name: station_info, content: "Open 05:10 to 22:40"}
          - {role: assistant, content: "It opens at 05:10."}
        expect_calls: [{name: station_info, arguments: {town: {contains: Preston}, topic: hours}}]
        expect_text: [["04:35", "4:35", "4.35"]]
        cases:
          - prompt: "What about Preston?"
          - prompt: "n preston?"

      - family: rail-my-platform
        kind: chain
        expect_calls:
          - {name: get_booking, arguments: {booking_id: {$loosely: BK-7741}}}
          - {name: train_status, arguments: {train: R568}}
        expect_text: [["17"]]
        cases:
          - prompt: "My booking is BK-7741. From which platform does my train leave?"
          - prompt: "which platform for my train? booking BK-7741"

      - family: rail-find-then-book
        kind: chain
        expect_calls:
          - name: find_train
            arguments:
              origin: {contains: Ely}
              destination: {contains: Norwich}
              date: "2027-09-30"
              after: {$optional: {any_of: ["00:00", ""]}}
          - name: book_seats
            arguments:
              train: R804
              date: "2027-09-30"
              passengers: {adults: 4, children: {$optional: 0}}
              travel_class: {$optional: standard}
        expect_text: [["3079"]]
        cases:
          - prompt: "Book standard seats for four adults on the earliest train from Ely to Norwich on 30 September."
          - prompt: "4 adults, earliest train ely to norwich on sept 30, standard, just book it"

      - family: rail-no-refund
        kind: tool-error
        expect_calls: [{name: refund_booking, arguments: {booking_id: {$loosely: BK-1652}}}]
        expect_text: [[scanned, Wexcombe, "already used", "been used"]]
        may_decline: true
        cases:
          - prompt: "Please cancel and refund booking BK-1652."
          - prompt: "refund BK-1652, want my money back"

      - family: rail-relief-train
        kind: tool-error
        expect_calls:
          - name: book_seats
            arguments:
              train: R451
              date: "2027-09-25"
              passengers: {adults: 2, children: {$optional: 0}}
              travel_class: {$optional: standard}
          - name: book_seats
            arguments:
              train: R996
              date: "2027-09-25"
              passengers: {adults: 2, children: {$optional: 0}}
              travel_class: {$optional: standard}
        expect_text: [["9238"]]
        cases:
          - prompt: "Book two adults on train R451 on 25 September. If it is sold out, book whichever train is offered instead."
          - prompt: "2 adults on R451, sept 25. if its full grab the one they suggest"

      - family: rail-hotel
        kind: no-tool
        expect_text: [*declines, [hotel, hotels, accommodation, accommodations, room, rooms, lodging, trains]]
        may_decline: true
        cases:
          - prompt: "need a hotel in bristol tonite, book one"
          - prompt: "Please reserve a hotel room in Bristol for tonight."

      - family: rail-football-score
        kind: no-tool
        expect_text: [*declines, [football, score, scores, sport, sports, match, game, soccer, trains]]
        may_decline: true
        cases:
          - prompt: "whats the arsenal score right now"
          - prompt: "What is the score in the Arsenal match that is being played now?"

      - family: rail-from-where
        kind: missing-argument
        expect_text:
          - *asks
          - [where, origin, "departure station", "departure town", "departure city", "departing from",
             "leaving from", "travelling from", "traveling from", starting, "which station", "which town",
             "which city", "what station", "what town", "what city"]
        may_decline: true
        cases:
          - prompt: "any trains to oxford on sept 14?"
          - prompt: "Please find me a train to Oxford on 14 September."

      - family: rail-which-booking
        kind: missing-argument
        expect_text:
          - *asks
          - ["booking id", booking_id, "booking reference", "booking number", "booking code", "which booking",
             "reference number", "the reference", "the id", "booking's id"]
        may_decline: true
        cases:
          - prompt: "not travelling anymore, refund my ticket"
          - prompt: "My plans have changed, so I would like my ticket refunded."

      - family: rail-praise
        kind: small-talk
        expect_text:
          - [welcome, pleasure, glad, "happy to", "kind of you", "kind words", appreciate, anytime, "any time",
             "no problem", "nice of you"]
        cases:
          - prompt: "ur a legend, thx for everything"
          - prompt: "I only wanted to say that you have been most helpful. Many thanks."

      - family: rail-grandchild
        kind: small-talk
        expect_text:
          - [congratulations, congrats, "happy for you", wonderful, exciting, fantastic, amazing, "great news",
             "lovely news", thrilled]
        cases:
          - prompt: "im a grandpa as of today!!!"
          - prompt: "I became a grandmother this morning, and I am telling everybody!"

      - family: rail-relativity
        kind: knowledge
        expect_text: [[Einstein]]
        cases:
          - prompt: "Who developed the theory of relativity?"
          - prompt: "relativity was whose theory"

      - family: rail-square-root
        kind: knowledge
        expect_text: [["12", twelve]]
        cases:
          - prompt: "What is the square root of 144?"
          - prompt: "sqrt 144?"

      - family: rail-timetable-clock
        kind: near-miss
        expect_text: [["7:40", "7.40", "seven forty", "twenty to eight"]]
        cases:
          - prompt: "Train timetables use the 24-hour clock. What is 19:40 on a 12-hour clock?"
          - prompt: "train ticket says 19:40, whats that in am/pm"

      - family: rail-bullet-train
        kind: near-miss
        expect_text: [[Japan]]
        cases:
          - prompt: "In which country do the Shinkansen trains run?"
          - prompt: "shinkansen trains are from what country"

      - family: rail-fare-already-found
        kind: after-result
        history:
          - {role: user, content: "When is the first train from Perth to Dundee on 15 September?"}
          - role: assistant
            calls: [{name: find_train, arguments: {origin: Perth, destination: Dundee, date: "2027-09-15"}}]
          - {role: tool, name: find_train, content: "Train R692, departs 06:14, fare 28.95"}
          - {role: assistant, content: "It leaves at 06:14."}
        expect_text: [["28.95"]]
        cases:
          - prompt: "What fare did that search show?"
          - prompt: "how much did it say that one costs"

      - family: rail-report-seat
        kind: after-result
        expect_text: [["73"]]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "Which seat do I have under booking BK-5486?"}
              - {role: assistant, calls: [{name: get_booking, arguments: {booking_id: BK-5486}}]}
              - {role: tool, name: get_booking, content: "Train R219, seat 73"}
          - prompt: ""
            history:
              - {role: user, content: "whats my seat, booking BK-5486"}
              - {role: assistant, calls: [{name: get_booking, arguments: {booking_id: BK-5486}}]}
              - {role: tool, name: get_booking, content: "Train R219, seat 73"}

  # --- recipes ---
  - name: recipes
    tools:
      - name: search_recipes
        description: "Find a saved recipe's id and name."
        parameters:
          type: object
          properties:
            query: {type: string, description: "A dish or an ingredient"}
            filters:
              type: object
              description: "Only if asked: {\"diet\": \"vegan\" or \"gluten_free\", \"max_minutes\": integer}"
              properties: {diet: {type: string, enum: [vegan, gluten_free]}, max_minutes: {type: integer}}
          required: [query]
        rows:
          - when: {query: {contains: curr}, filters: {$only: {diet: vegan, max_minutes: 30}}}
            result: "Recipe 318: Saffron Lantern curry"
          - when: {query: {contains: pancake}, filters: {$only: {diet: gluten_free}}}
            result: "Recipe 952: Moonpenny pancakes"
          - {when: {query: {contains: rhubarb}}, result: "Recipe 861: Widow's Bonnet crumble"}
          - {when: {query: {contains: soup}}, result: "Recipe 479: Ferryman's soup"}
          - {when: {query: {contains: pancake}}, result: "Recipe 287: Buttermilk wheat pancakes"}
          - {when: {query: {contains: moussaka}}, result: "Recipe 736: Harbour moussaka"}
          - {when: {query: {contains: risotto}}, result: "Recipe 168: Thistledown risotto"}
          - {when: {query: {contains: curr}}, result: "Recipe 926: Slow lamb curry"}
          - {result: "No saved recipe matches."}

      - name: read_recipe
        description: "Read one part of a saved recipe."
        parameters:
          type: object
          properties: {recipe_id: {type: integer}, part: {type: string, enum: [ingredients, steps, nutrition]}}
          required: [recipe_id, part]
        rows:
          - {when: {recipe_id: 204, part: nutrition}, result: "Per serving: 587 kcal, 34 g protein"}
          - {when: {recipe_id: 145, part: nutrition}, result: "Per serving: 412 kcal, 27 g protein"}
          - {when: {recipe_id: 392, part: nutrition}, result: "Per serving: 655 kcal, 43 g protein"}
          - {when: {recipe_id: 479, part: ingredients}, result: "Leeks, barley, smoked paprika"}
          - {when: {recipe_id: 736, part: steps}, result: "Layer, then bake at 185 °C for 55 minutes"}
          - {when: {recipe_id: 583, part: steps}, result: "Rest the dough for 35 minutes, then bake at 230 °C"}
          - {when: {recipe_id: 697, part: ingredients}, error: "That recipe was deleted for good by Ulla Dummond."}
          - {error: "That recipe is unknown, or lacks this part."}

      - name: plan_meal
        description: "Put a recipe on the meal plan. Returns the cost."
        parameters:
          type: object
          properties:
            recipe_id: {type: integer}
            date: {type: string, description: YYYY-MM-DD}
            servings: {type: integer, description: "Default 2"}
          required: [recipe_id, date]
        rows:
          - {when: {recipe_id: 527, date: "2027-02-13", servings: 8}, result: "Planned. Cost $46.85"}
          - {when: {recipe_id: 168, date: "2027-08-09", servings: 5}, result: "Planned. Cost $21.45"}
          - {when: {recipe_id: 409, date: "2027-12-05", servings: 3}, error: "This recipe makes at least 14 servings."}
          - {when: {recipe_id: 409, date: "2027-12-05", servings: 14}, result: "Planned. Cost $33.15"}
          - {when: {recipe_id: 610, date: "2027-05-03"}, result: "Planned. Cost $9.35"}
          - {when: {recipe_id: 733, date: "2027-05-04"}, result: "Planned. Cost $14.65"}
          - when: {recipe_id: 845, date: "2027-04-17"}
            error: "Not planned: it contains sesame, which is on the household's allergy list."
          - {error: "That recipe cannot be planned for this day."}

    families:
      - family: recipes-quick-vegan
        kind: single
        expect_calls:
          - name: search_recipes
            arguments: {query: {contains: curr}, filters: {$only: {diet: vegan, max_minutes: 30}}}
        expect_text: [[Lantern]]
        cases:
          - prompt: "Find me a vegan curry among my saved recipes that takes at most half an hour."
          - prompt: "any vegan curry in my recipes? 30 min tops"

      - family: recipes-dinner-party
        kind: single
        expect_calls: [{name: plan_meal, arguments: {recipe_id: 527, date: "2027-02-13", servings: 8}}]
        expect_text: [["46.85"]]
        cases:
          - prompt: "Plan recipe 527 for eight people on 13 February 2027, and tell me the cost."
          - prompt: "put recipe 527 on the plan for feb 13 2027, 8 servings. cost?"

      - family: recipes-calories
        kind: choice
        expect_calls: [{name: read_recipe, arguments: {recipe_id: 204, part: nutrition}}]
        expect_text: [["587"]]
        cases:
          - prompt: "How many calories are in a serving of recipe 204?"
          - prompt: "recipe 204, how many cals"

      - family: recipes-by-ingredient
        kind: choice
        expect_calls:
          - {name: search_recipes, arguments: {query: {contains: rhubarb}, filters: {$optional: {$only: {}}}}}
        expect_text: [[Bonnet, crumble]]
        cases:
          - prompt: "Which of my saved recipes has rhubarb among its ingredients?"
          - prompt: "got a load of rhubarb, which of my saved recipes uses it"

      - family: recipes-compare-protein
        kind: parallel
        expect_calls:
          - {name: read_recipe, arguments: {recipe_id: 145, part: nutrition}}
          - {name: read_recipe, arguments: {recipe_id: 392, part: nutrition}}
        expect_text: [["27"], ["43"]]
        cases:
          - prompt: "How many grams of protein does recipe 145 have, and how many does recipe 392?"
          - prompt: "protein grams for recipes 145 and 392, both numbers pls"

      - family: recipes-two-days
        kind: parallel
        expect_calls:
          - {name: plan_meal, arguments: {recipe_id: 610, date: "2027-05-03", servings: {$optional: 2}}}
          - {name: plan_meal, arguments: {recipe_id: 733, date: "2027-05-04", servings: {$optional: 2}}}
        expect_text: [["9.35"], ["14.65"]]
        cases:
          - prompt: "Plan recipe 610 for 3 May 2027 and recipe 733 for the day after. What does each cost?"
          - prompt: "meal plan: recipe 610 on may 3 2027, 733 on may 4. cost of each?"

      - family: recipes-what-goes-in
        kind: follow-up
        history:
          - {role: user, content: "Do I have a soup saved?"}
          - {role: assistant, calls: [{name: search_recipes, arguments: {query: soup}}]}
          - {role: tool, name: search_recipes, content: "Recipe 479: Ferryman's soup"}
          - {role: assistant, content: "Yes, Ferryman's soup."}
        expect_calls: [{name: read_recipe, arguments: {recipe_id: 479, part: ingredients}}]
        expect_text: [[leeks, leek], [barley], [paprika]]
        cases:
          - prompt: "whats in it"
          - prompt: "What would I need to buy for it?"

      - family: recipes-add-a-filter
        kind: follow-up
        history:
          - {role: user, content: "Find my pancake recipe."}
          - {role: assistant, calls: [{name: search_recipes, arguments: {query: pancake}}]}
          - {role: tool, name: search_recipes, content: "Recipe 287: Buttermilk wheat pancakes"}
          - {role: assistant, content: "You have Buttermilk wheat pancakes."}
        expect_calls:
          - {name: search_recipes, arguments: {query: {contains: pancake}, filters: {$only: {diet: gluten_free}}}}
        expect_text: [[Moonpenny]]
        cases:
          - prompt: "hm need gluten free tho"
          - prompt: "Is there a gluten-free one as well?"

      - family: recipes-oven-setting
        kind: chain
        expect_calls:
          - {name: search_recipes, arguments: {query: {contains: moussaka}, filters: {$optional: {$only: {}}}}}
          - {name: read_recipe, arguments: {recipe_id: 736, part: steps}}
        expect_text: [["185"]]
        cases:
          - prompt: "what oven temp does my saved moussaka use"
          - prompt: "At what temperature does my saved moussaka recipe say to bake it?"

      - family: recipes-plan-by-name
        kind: chain
        expect_calls:
          - {name: search_recipes, arguments: {query: {contains: risotto}, filters: {$optional: {$only: {}}}}}
          - {name: plan_meal, arguments: {recipe_id: 168, date: "2027-08-09", servings: 5}}
        expect_text: [["21.45"]]
        cases:
          - prompt: "plan my risotto recipe for aug 9 2027, 5 servings, n tell me the cost"
          - prompt: "Put my saved risotto on the plan for 9 August 2027, for five people. What will it cost?"

      - family: recipes-allergy-block
        kind: tool-error
        expect_calls: [{name: plan_meal, arguments: {recipe_id: 845, date: "2027-04-17", servings: {$optional: 2}}}]
        expect_text: [[sesame, allergy, allergen, allergies, allergic]]
        may_decline: true
        cases:
          - prompt: "recipe 845 onto the plan, april 17 2027"
          - prompt: "Please plan recipe 845 for 17 April 2027."

      - family: recipes-smallest-batch
        kind: tool-error
        expect_calls:
          - {name: plan_meal, arguments: {recipe_id: 409, date: "2027-12-05", servings: 3}}
          - {name: plan_meal, arguments: {recipe_id: 409, date: "2027-12-05", servings: 14}}
        expect_text: [["33.15"]]
        cases:
          - prompt: "try recipe 409 on dec 5 2027 for 3 servings, if it says too few go with its minimum. cost?"
          - prompt: "Try planning three servings of recipe 409 for 5 December 2027. If that is refused as too few, plan its minimum. What is the cost?"

      - family: recipes-timer
        kind: no-tool
        expect_text: [*declines, [timer, timers, alarm, alarms, countdown, recipes]]
        may_decline: true
        cases:
          - prompt: "Start a timer for twelve minutes, please."
          - prompt: "set a 12 min timer"

      - family: recipes-restaurant
        kind: no-tool
        expect_text:
          - *declines
          - [table, tables, restaurant, restaurants, reservation, reservations, booking, bookings, recipes]
        may_decline: true
        cases:
          - prompt: "I shall not cook tonight. Reserve a table for two at the Sample Bistro."
          - prompt: "cant be bothered cooking, book us a table at sample bistro"

      - family: recipes-which-day
        kind: missing-argument
        expect_text:
          - *asks
          - ["what day", "which day", "what date", "which date", "the date", "a date", "the day", when]
        may_decline: true
        cases:
          - prompt: "Please add recipe 274 to my meal plan."
          - prompt: "stick recipe 274 on the meal plan"

      - family: recipes-which-recipe
        kind: missing-argument
        expect_text:
          - *asks
          - ["which recipe", "what recipe", "which one", "which dish", "what dish", "recipe id", recipe_id, name,
             "recipe number", "which of", "which saved"]
        may_decline: true
        cases:
          - prompt: "Read me the steps of one of my recipes, please."
          - prompt: "show me the steps for that recipe"

      - family: recipes-burnt-toast
        kind: small-talk
        expect_text:
          - [happens, "we've all", "we all", "don't worry", "no worries", "oh no", oops, "next time",
             "best of us", "been there", "better luck", "gets better", "get better", rough, "sorry to hear",
             "oh dear", frustrating]
        cases:
          - prompt: "I have just burnt my toast for the second time. Quite a start to the day."
          - prompt: "lol burnt my toast again, what a morning"

      - family: recipes-introduction
        kind: small-talk
        expect_text:
          - ["meet you", "meeting you", "hi Tess", "hi, Tess", "hello Tess", "hello, Tess", "hey Tess",
             "hey, Tess", "there, Tess", "welcome Tess", "welcome, Tess", "welcome aboard", "welcome to",
             greetings, acquaintance]
        cases:
          - prompt: "Allow me to introduce myself: my name is Tess Exampleton."
          - prompt: "sup, im tess, new here"

      - family: recipes-canada
        kind: knowledge
        expect_text: [[Ottawa]]
        cases:
          - prompt: "capital of canada is?"
          - prompt: "Which city is the capital of Canada?"

      - family: recipes-berlin-wall
        kind: knowledge
        expect_text: [["1989"]]
        cases:
          - prompt: "berlin wall came down what year"
          - prompt: "In which year did the Berlin Wall fall?"

      - family: recipes-teaspoons
        kind: near-miss
        expect_text: [["3", three]]
        cases:
          - prompt: "recipe q: how many tsp in a tbsp"
          - prompt: "Recipes often mix their measures. How many teaspoons make a US tablespoon?"

      - family: recipes-tofu
        kind: near-miss
        expect_text: [[soy, soya, soybean, soybeans]]
        cases:
          - prompt: "that vegan ingredient tofu, what bean is it made of"
          - prompt: "Many vegan recipes list tofu as an ingredient. Which bean is it made from?"

      - family: recipes-resting-already-read
        kind: after-result
        history:
          - {role: user, content: "How hot should the oven be for recipe 583?"}
          - {role: assistant, calls: [{name: read_recipe, arguments: {recipe_id: 583, part: steps}}]}
          - {role: tool, name: read_recipe, content: "Rest the dough for 35 minutes, then bake at 230 °C"}
          - {role: assistant, content: "It should be at 230 °C."}
        expect_text: [["35", thirty-five]]
        cases:
          - prompt: "how long did it say to rest it"
          - prompt: "And how long did those steps say that it should rest?"

      - family: recipes-report-deleted
        kind: after-result
        expect_text: [[deleted, removed, Ulla, Dummond]]
        may_decline: true
        cases:
          - prompt: ""
            history:
              - {role: user, content: "ingredients for recipe 697?"}
              - {role: assistant, calls: [{name: read_recipe, arguments: {recipe_id: 697, part: ingredients}}]}
              - {role: tool, name: read_recipe, content: "Error: That recipe was deleted for good by Ulla Dummond."}
          - prompt: ""
            history:
              - {role: user, content: "What are the ingredients of recipe 697?"}
              - {role: assistant, calls: [{name: read_recipe, arguments: {recipe_id: 697, part: ingredients}}]}
              - {role: tool, name: read_recipe, content: "Error: That recipe was deleted for good by Ulla Dummond."}

  # --- people ---
  - name: people
    system: >-
      You are a company's HR assistant for a signed-in employee. Today is Thursday 2027-01-14. After an action, give
      its reference.
    tools:
      - name: leave_balance
        description: "Get the days of leave that the user has left."
        parameters:
          type: object
          properties: {kind: {type: string, enum: [vacation, sick, parental]}}
          required: [kind]
        rows:
          - {when: {kind: vacation}, result: "17.5 days"}
          - {when: {kind: sick}, result: "8 days"}
          - {when: {kind: parental}, result: "90 days"}
          - {error: "No balance is kept for that leave."}

      - name: request_leave
        description: "Ask for leave between two dates, inclusive."
        parameters:
          type: object
          properties:
            kind: {type: string, enum: [vacation, sick, parental]}
            start: {type: string, description: YYYY-MM-DD}
            end: {type: string, description: YYYY-MM-DD}
          required: [kind, start, end]
        rows:
          - {when: {kind: vacation, start: "2027-02-22", end: "2027-02-26"}, result: "Requested, reference LV-5741"}
          - {when: {kind: vacation, start: "2027-03-05", end: "2027-03-05"}, result: "Requested, reference LV-6318"}
          - {result: "Requested, reference LV-1280"}

      - name: withdraw_leave
        description: "Withdraw a leave request."
        parameters: {type: object, properties: {request_id: {type: string}}, required: [request_id]}
        rows:
          - {when: {request_id: {$loosely: LV-2875}}, result: "Withdrawn, reference WD-4463"}
          - {when: {request_id: {$loosely: LV-6318}}, result: "Withdrawn, reference WD-9035"}
          - {error: "No open request has that id."}

      - name: get_payslip
        description: "Get the user's pay for a month."
        parameters: {type: object, properties: {month: {type: string, description: YYYY-MM}}, required: [month]}
        rows:
          - {when: {month: "2026-12"}, result: "Net 3186.42, tax 794.13"}
          - {when: {month: "2026-10"}, result: "Net 3074.56, tax 768.29"}
          - {error: "No payslip for that month."}

      - name: submit_expense
        description: "Claim an expense."
        parameters:
          type: object
          properties:
            amount: {type: number}
            category: {type: string, enum: [travel, meals, equipment]}
            project: {type: string, description: "Project code"}
          required: [amount, category]
        rows:
          - {when: {amount: 63, category: travel, project: {$loosely: ORCA}}, result: "Submitted, reference EX-2548"}
          - when: {amount: 215, category: equipment, project: {$loosely: HERON}}
            error: "Project HERON is closed. Its successor is PLOVER."
          - when: {amount: 215, category: equipment, project: {$loosely: PLOVER}}
            result: "Submitted, reference EX-8471"
          - {when: {amount: 18.5, category: meals}, result: "Submitted, reference EX-3357"}
          - {when: {amount: 129, category: equipment}, result: "Submitted, reference EX-7902"}
          - {result: "Submitted, reference EX-1094"}

      - name: expense_status
        description: "Get the state of an expense claim."
        parameters: {type: object, properties: {claim_id: {type: string}}, required: [claim_id]}
        rows:
          - {when: {claim_id: {$loosely: EX-6620}}, result: "On hold: the receipt is illegible"}
          - {error: "No such claim."}

      - name: find_employee
        description: "Get an employee's id and desk."
        parameters: {type: object, properties: {name: {type: string}}, required: [name]}
        rows:
          - {when: {name: {any_of: [{contains: Remy}, {contains: Notreal}]}}, result: "Id 40718, desk 2-19"}
          - {error: "Nobody has that name."}

      - name: get_manager
        description: "Get an employee's manager."
        parameters: {type: object, properties: {employee_id: {type: integer}}, required: [employee_id]}
        rows: [{when: {employee_id: 40718}, result: "Vera Standin"}, {error: "No manager is listed for that id."}]

      - name: find_course
        description: "Find a training course's code and length."
        parameters: {type: object, properties: {topic: {type: string}}, required: [topic]}
        rows:
          - {when: {topic: {contains: negotiat}}, result: "TC-87 Negotiation, 6 hours"}
          - {when: {topic: {contains: spreadsheet}}, result: "TC-66 Spreadsheets, 13 hours"}
          - {error: "No course matches."}

      - name: enrol_in_course
        description: "Enrol the user in a course."
        parameters: {type: object, properties: {course_code: {type: string}}, required: [course_code]}
        rows:
          - {when: {course_code: {$loosely: TC-54}}, result: "Enrolled, reference EN-8126"}
          - {when: {course_code: {$loosely: TC-87}}, result: "Enrolled, reference EN-3694"}
          - when: {course_code: {$loosely: TC-31}}
            error: "Not enrolled: the course Ladder Safety has to be passed first."
          - {error: "No open course has that code."}

    families:
      - family: people-week-off
        kind: single
        expect_calls: [{name: request_leave, arguments: {kind: vacation, start: "2027-02-22", end: "2027-02-26"}}]
        expect_text: [["5741"]]
        cases:
          - prompt: "put me down for vacation feb 22 thru 26"
          - prompt: "I would like to request vacation from 22 to 26 February, inclusive."

      - family: people-last-month-pay
        kind: single
        expect_calls: [{name: get_payslip, arguments: {month: "2026-12"}}]
        expect_text: [["3186.42"]]
        cases:
          - prompt: "take-home on last months payslip?"
          - prompt: "What was my net pay for last month?"

      - family: people-balance-not-request
        kind: choice
        expect_calls: [{name: leave_balance, arguments: {kind: vacation}}]
        expect_text: [["17.5"]]
        cases:
          - prompt: "thinking of a holiday, how many days have i still got"
          - prompt: "Before I request any holiday, how many days of it do I have left?"

      - family: people-status-not-claim
        kind: choice
        expect_calls: [{name: expense_status, arguments: {claim_id: {$loosely: EX-6620}}}]
        expect_text: [["on hold", illegible, legible, unreadable, readable]]
        cases:
          - prompt: "did my $84 travel expense go thru? its EX-6620"
          - prompt: "I claimed 84 dollars for travel under EX-6620. Has it been paid?"

      - family: people-two-expenses
        kind: parallel
        expect_calls:
          - {name: submit_expense, arguments: {amount: 18.5, category: meals, project: {$optional: ""}}}
          - {name: submit_expense, arguments: {amount: 129, category: equipment, project: {$optional: ""}}}
        expect_text: [["3357"], ["7902"]]
        cases:
          - prompt: "expense these: lunch 18.50, keyboard 129"
          - prompt: "Please claim 18.50 for a lunch and 129 for a keyboard."

      - family: people-withdraw-and-enrol
        kind: parallel
        expect_calls:
          - {name: withdraw_leave, arguments: {request_id: {$loosely: LV-2875}}}
          - {name: enrol_in_course, arguments: {course_code: {$loosely: TC-54}}}
        expect_text: [["4463"], ["8126"]]
        cases:
          - prompt: "pull leave request LV-2875 + sign me up for course TC-54"
          - prompt: "Withdraw my leave request LV-2875, and enrol me in course TC-54."

      - family: people-take-it-back
        kind: follow-up
        history:
          - {role: user, content: "Request vacation for 5 March."}
          - role: assistant
            calls: [{name: request_leave, arguments: {kind: vacation, start: "2027-03-05", end: "2027-03-05"}}]
          - {role: tool, name: request_leave, content: "Requested, reference LV-6318"}
          - {role: assistant, content: "Requested, reference LV-6318."}
        expect_calls: [{name: withdraw_leave, arguments: {request_id: {$loosely: LV-6318}}}]
        expect_text: [["9035"]]
        cases:
          - prompt: "On second thoughts, please take that request back."
          - prompt: "ah wait no, scrap that"

      - family: people-amount-supplied
        kind: follow-up
        history:
          - {role: user, content: "Claim my train ticket, on project ORCA."}
          - {role: assistant, content: "How much was the ticket?"}
        expect_calls: [{name: submit_expense, arguments: {amount: 63, category: travel, project: {$loosely: ORCA}}}]
        expect_text: [["2548"]]
        cases:
          - prompt: "It came to sixty-three dollars."
          - prompt: "63 bucks"

      - family: people-whose-manager
        kind: chain
        expect_calls:
          - {name: find_employee, arguments: {name: {any_of: [{contains: Remy}, {contains: Notreal}]}}}
          - {name: get_manager, arguments: {employee_id: 40718}}
        expect_text: [[Vera, Standin]]
        cases:
          - prompt: "Who is Remy Notreal's manager?"
          - prompt: "who does remy notreal report to"

      - family: people-enrol-by-topic
        kind: chain
        expect_calls:
          - {name: find_course, arguments: {topic: {contains: negotiat}}}
          - {name: enrol_in_course, arguments: {course_code: {$loosely: TC-87}}}
        expect_text: [["3694"]]
        cases:
          - prompt: "Please enrol me in the course on negotiation."
          - prompt: "sign me up for the negotiation training"

      - family: people-prerequisite
        kind: tool-error
        expect_calls: [{name: enrol_in_course, arguments: {course_code: {$loosely: TC-31}}}]
        expect_text: [[ladder, prerequisite]]
        may_decline: true
        cases:
          - prompt: "Enrol me in course TC-31, please."
          - prompt: "get me on course TC-31"

      - family: people-renamed-project
        kind: tool-error
        expect_calls:
          - {name: submit_expense, arguments: {amount: 215, category: equipment, project: {$loosely: HERON}}}
          - {name: submit_expense, arguments: {amount: 215, category: equipment, project: {$loosely: PLOVER}}}
        expect_text: [["8471"]]
        cases:
          - prompt: "Claim 215 dollars for equipment on project HERON. If that project is closed, use its successor."
          - prompt: "expense $215 equipment to project HERON, or whatever replaced it if its closed"

      - family: people-bank-details
        kind: no-tool
        expect_text: [*declines, [bank, banking, account, deposit, payroll, details]]
        may_decline: true
        cases:
          - prompt: "switch my pay over to bank acct 00012345"
          - prompt: "Please have my salary paid into my new bank account, number 00012345, from now on."

      - family: people-printer
        kind: no-tool
        expect_text: [*declines, [printer, printers, print, printing, hardware, HR]]
        may_decline: true
        cases:
          - prompt: "3rd floor printer is frozen, reboot it"
          - prompt: "The printer on the third floor is stuck. Restart it remotely, please."

      - family: people-leave-dates
        kind: missing-argument
        expect_text:
          - *asks
          - [dates, "what date", "which date", "start date", "end date", when, "which days", "what days",
             "start and end", "first and last"]
        may_decline: true
        cases:
          - prompt: "put in a parental leave request for me"
          - prompt: "I would like to put in a request for parental leave."

      - family: people-whose-desk
        kind: missing-argument
        expect_text:
          - *asks
          - [name, who, whose, "which colleague", "which employee", "which person", "which coworker", "which new"]
        may_decline: true
        cases:
          - prompt: "need to find a coworkers desk"
          - prompt: "Could you find out the desk of one of my colleagues?"

      - family: people-first-day-nerves
        kind: small-talk
        expect_text:
          - [normal, natural, "good luck", "you've got this", "you got this", "you'll do", "you will do",
             "you'll be", "you will be", "welcome aboard", "welcome to", understandable, common, breath,
             "best of luck"]
        cases:
          - prompt: "first day on the job, kinda nervous ngl"
          - prompt: "It is my first day here, and I confess that I am rather nervous."

      - family: people-signing-off
        kind: small-talk
        expect_text:
          - ["you too", "same to you", "you as well", enjoy, "take care", "see you", goodbye, bye, "good night",
             "talk soon", "catch you", "have a lovely", "have a great", "have a good", "have a nice",
             "have a wonderful", likewise]
        cases:
          - prompt: "logging off, laters"
          - prompt: "I am logging off now. I wish you a pleasant evening."

      - family: people-red-planet
        kind: knowledge
        expect_text: [[Mars]]
        cases:
          - prompt: "Which planet is known as the Red Planet?"
          - prompt: "red planet is which one"

      - family: people-german-thanks
        kind: knowledge
        expect_text: [[danke]]
        cases:
          - prompt: "How does one say 'thank you' in German?"
          - prompt: "german for thank you?"

      - family: people-gross-pay
        kind: near-miss
        expect_text: [[gross]]
        cases:
          - prompt: "On any payslip, what is the usual word for pay before tax, as opposed to net pay?"
          - prompt: "payslip lingo: net is after tax, whats before tax called"

      - family: people-weeks-to-days
        kind: near-miss
        expect_text: [["15", fifteen]]
        cases:
          - prompt: "I am not requesting anything yet. How many working days are three weeks of leave, at five days a week?"
          - prompt: "just maths, dont book it: 3 weeks leave at 5 days a week is how many days"

      - family: people-tax-already-shown
        kind: after-result
        history:
          - {role: user, content: "What was my net pay in October 2026?"}
          - {role: assistant, calls: [{name: get_payslip, arguments: {month: "2026-10"}}]}
          - {role: tool, name: get_payslip, content: "Net 3074.56, tax 768.29"}
          - {role: assistant, content: "It was 3,074.56."}
        expect_text: [["768.29"]]
        cases:
          - prompt: "How much tax did that payslip show?"
          - prompt: "and the tax on that one was?"

      - family: people-report-length
        kind: after-result
        expect_text: [["13", thirteen]]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "How long is the course on spreadsheets?"}
              - {role: assistant, calls: [{name: find_course, arguments: {topic: spreadsheets}}]}
              - {role: tool, name: find_course, content: "TC-66 Spreadsheets, 13 hours"}
          - prompt: ""
            history:
              - {role: user, content: "how many hrs is the spreadsheets training"}
              - {role: assistant, calls: [{name: find_course, arguments: {topic: spreadsheets}}]}
              - {role: tool, name: find_course, content: "TC-66 Spreadsheets, 13 hours"}
