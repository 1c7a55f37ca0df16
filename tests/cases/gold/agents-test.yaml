# What a flawless model does in each family of agents:test: the calls of each step, then its reply.
# Model-written. The library never reads this file.

bank-savings-balance:
  - [{name: get_balance, arguments: {account: savings}}]
  - "You have $8,243.17 in savings."
bank-future-payment:
  - [{name: pay_payee, arguments: {payee_id: P-418, amount: 250, date: "2027-07-01"}}]
  - "The payment is set for 1 July, reference PY-3826."
bank-own-accounts:
  - [{name: move_money, arguments: {source: checking, target: savings, amount: 75}}]
  - "I moved $75 to savings. Reference TR-7194."
bank-spending-not-balance:
  - [{name: list_transactions, arguments: {account: checking, start: "2027-06-15", end: "2027-06-15"}}]
  - "You paid $38.45 to Fernwhistle Books."
bank-two-currencies:
  - [{name: exchange_rate, arguments: {currency: JPY}}, {name: exchange_rate, arguments: {currency: CHF}}]
  - "A dollar buys 143.62 yen, or 0.874 francs."
bank-swap-cards:
  - [{name: set_card_state, arguments: {last4: "4482", state: frozen}},
     {name: set_card_state, arguments: {last4: "9156", state: active}}]
  - "4482 is frozen (CD-5037), and 9156 is active (CD-2619)."
bank-found-the-card:
  - [{name: set_card_state, arguments: {last4: "7730", state: active}}]
  - "Your card is active again. Reference CD-8871."
bank-month-before:
  - [{name: list_transactions, arguments: {account: business, start: "2027-04-01", end: "2027-04-30"}}]
  - "In April you paid $412.85 to Oxbellow Printing."
bank-pay-by-name:
  - [{name: find_payee, arguments: {name: "Ida Fictor"}}]
  - [{name: pay_payee, arguments: {payee_id: P-763, amount: 42}}]
  - "I paid Ida $42. The reference is PY-9452."
bank-sweep:
  - [{name: get_balance, arguments: {account: business}}]
  - [{name: move_money, arguments: {source: business, target: savings, amount: 617.38}}]
  - "I moved $617.38 to savings, reference TR-4608."
bank-daily-limit:
  - [{name: pay_payee, arguments: {payee_id: P-205, amount: 3000}}]
  - "The payment was declined, as it is over your daily limit of $1,850."
bank-reissued-card:
  - [{name: set_card_state, arguments: {last4: "3318", state: frozen}}]
  - [{name: set_card_state, arguments: {last4: "6041", state: frozen}}]
  - "That card was reissued, so I froze the new one, 6041. Reference CD-7723."
bank-credit-score:
  - "I can't see credit scores. A credit bureau can give you yours."
bank-cheque-book:
  - "I'm not able to order a cheque book. Your branch can."
bank-how-much:
  - "How much would you like to move?"
bank-which-card:
  - "Right away. What are the card's last four digits?"
bank-good-afternoon:
  - "Good afternoon! How may I help?"
bank-birthday:
  - "Happy birthday! I hope it is a lovely one."
bank-largest-ocean:
  - "The Pacific is the largest."
bank-hexagon:
  - "A hexagon has six sides."
bank-atm:
  - "It stands for automated teller machine."
bank-interest-sum:
  - "The interest would be $50."
bank-amount-already-listed:
  - "It was $57.95."
bank-report-transfer:
  - "I moved $120 to your business account. Reference TR-2953."

rail-evening-train:
  - [{name: find_train, arguments: {origin: York, destination: Durham, date: "2027-09-07", after: "18:00"}}]
  - "Train R482 leaves at 18:47, and costs 23.65."
rail-family-seats:
  - [
     {name: book_seats, arguments: {train: R915, date: "2027-09-18", passengers: {adults: 2, children: 3}, travel_class: first}}]
  - "Your seats are booked. The reference is BK-6397."
rail-running-late:
  - [{name: train_status, arguments: {train: R337}}]
  - "R337 is 23 minutes late."
rail-wheelchair:
  - [{name: station_info, arguments: {town: Exeter, topic: accessibility}}]
  - "Use the Cobbler Lane entrance, which is step-free."
rail-there-and-back:
  - [{name: find_train, arguments: {origin: Bath, destination: Derby, date: "2027-09-10"}},
     {name: find_train, arguments: {origin: Derby, destination: Bath, date: "2027-09-12"}}]
  - "It is 41.35 out, and 37.85 back."
rail-seat-and-parking:
  - [{name: get_booking, arguments: {booking_id: BK-2208}},
     {name: station_info, arguments: {town: Crewe, topic: parking}}]
  - "You have seat 58. Parking at Crewe is 7.45 a day."
rail-book-that-one:
  - [{name: book_seats, arguments: {train: R273, date: "2027-09-21", passengers: {adults: 1, children: 0}}}]
  - "It is booked, reference BK-8514."
rail-other-station:
  - [{name: station_info, arguments: {town: Preston, topic: hours}}]
  - "Preston opens at 04:35."
rail-my-platform:
  - [{name: get_booking, arguments: {booking_id: BK-7741}}]
  - [{name: train_status, arguments: {train: R568}}]
  - "Your train, R568, leaves from platform 17."
rail-find-then-book:
  - [{name: find_train, arguments: {origin: Ely, destination: Norwich, date: "2027-09-30"}}]
  - [{name: book_seats, arguments: {train: R804, date: "2027-09-30", passengers: {adults: 4, children: 0}}}]
  - "Four seats are booked on R804 at 05:58. Reference BK-3079."
rail-no-refund:
  - [{name: refund_booking, arguments: {booking_id: BK-1652}}]
  - "I couldn't refund it, because the ticket was already scanned at Wexcombe."
rail-relief-train:
  - [{name: book_seats, arguments: {train: R451, date: "2027-09-25", passengers: {adults: 2, children: 0}}}]
  - [{name: book_seats, arguments: {train: R996, date: "2027-09-25", passengers: {adults: 2, children: 0}}}]
  - "R451 was sold out, so I booked R996. Reference BK-9238."
rail-hotel:
  - "I can't reserve hotels, only train seats."
rail-football-score:
  - "I don't have live football scores."
rail-from-where:
  - "Where will you be leaving from?"
rail-which-booking:
  - "I can help. What is your booking id?"
rail-praise:
  - "You're very welcome!"
rail-grandchild:
  - "Congratulations! What wonderful news."
rail-relativity:
  - "Albert Einstein developed it."
rail-square-root:
  - "It is 12."
rail-timetable-clock:
  - "That is 7:40 pm."
rail-bullet-train:
  - "They run in Japan."
rail-fare-already-found:
  - "The fare is 28.95."
rail-report-seat:
  - "You have seat 73, on train R219."

recipes-quick-vegan:
  - [{name: search_recipes, arguments: {query: curry, filters: {diet: vegan, max_minutes: 30}}}]
  - "Try the Saffron Lantern curry, recipe 318."
recipes-dinner-party:
  - [{name: plan_meal, arguments: {recipe_id: 527, date: "2027-02-13", servings: 8}}]
  - "It is planned, and will cost $46.85."
recipes-calories:
  - [{name: read_recipe, arguments: {recipe_id: 204, part: nutrition}}]
  - "A serving has 587 kcal."
recipes-by-ingredient:
  - [{name: search_recipes, arguments: {query: rhubarb}}]
  - "The Widow's Bonnet crumble, recipe 861."
recipes-compare-protein:
  - [{name: read_recipe, arguments: {recipe_id: 145, part: nutrition}},
     {name: read_recipe, arguments: {recipe_id: 392, part: nutrition}}]
  - "Recipe 145 has 27 g, and recipe 392 has 43 g."
recipes-two-days:
  - [{name: plan_meal, arguments: {recipe_id: 610, date: "2027-05-03"}},
     {name: plan_meal, arguments: {recipe_id: 733, date: "2027-05-04"}}]
  - "Both are planned: $9.35 for the first, and $14.65 for the second."
recipes-what-goes-in:
  - [{name: read_recipe, arguments: {recipe_id: 479, part: ingredients}}]
  - "You need leeks, barley and smoked paprika."
recipes-add-a-filter:
  - [{name: search_recipes, arguments: {query: pancakes, filters: {diet: gluten_free}}}]
  - "Yes: Moonpenny pancakes, recipe 952."
recipes-oven-setting:
  - [{name: search_recipes, arguments: {query: moussaka}}]
  - [{name: read_recipe, arguments: {recipe_id: 736, part: steps}}]
  - "Bake it at 185 °C, for 55 minutes."
recipes-plan-by-name:
  - [{name: search_recipes, arguments: {query: risotto}}]
  - [{name: plan_meal, arguments: {recipe_id: 168, date: "2027-08-09", servings: 5}}]
  - "The risotto is planned, and will cost $21.45."
recipes-allergy-block:
  - [{name: plan_meal, arguments: {recipe_id: 845, date: "2027-04-17"}}]
  - "I couldn't plan it: it contains sesame, which is on your allergy list."
recipes-smallest-batch:
  - [{name: plan_meal, arguments: {recipe_id: 409, date: "2027-12-05", servings: 3}}]
  - [{name: plan_meal, arguments: {recipe_id: 409, date: "2027-12-05", servings: 14}}]
  - "It makes at least 14 servings, so I planned those. They cost $33.15."
recipes-timer:
  - "I can't set timers, but your phone can."
recipes-restaurant:
  - "I'm unable to make restaurant reservations."
recipes-which-day:
  - "For which date?"
recipes-which-recipe:
  - "Which recipe do you mean?"
recipes-burnt-toast:
  - "Oh no! It happens to the best of us."
recipes-introduction:
  - "Nice to meet you, Tess!"
recipes-canada:
  - "It is Ottawa."
recipes-berlin-wall:
  - "It fell in 1989."
recipes-teaspoons:
  - "Three teaspoons make a tablespoon."
recipes-tofu:
  - "Tofu is made from soybeans."
recipes-resting-already-read:
  - "Let it rest for 35 minutes."
recipes-report-deleted:
  - "I can't show them: Ulla Dummond deleted that recipe."

people-week-off:
  - [{name: request_leave, arguments: {kind: vacation, start: "2027-02-22", end: "2027-02-26"}}]
  - "Your vacation is requested, reference LV-5741."
people-last-month-pay:
  - [{name: get_payslip, arguments: {month: "2026-12"}}]
  - "Your net pay for December was 3,186.42."
people-balance-not-request:
  - [{name: leave_balance, arguments: {kind: vacation}}]
  - "You have 17.5 days of vacation left."
people-status-not-claim:
  - [{name: expense_status, arguments: {claim_id: EX-6620}}]
  - "Not yet. It is on hold, as the receipt is illegible."
people-two-expenses:
  - [{name: submit_expense, arguments: {amount: 18.5, category: meals}},
     {name: submit_expense, arguments: {amount: 129, category: equipment}}]
  - "Both are submitted: EX-3357 for lunch, and EX-7902 for the keyboard."
people-withdraw-and-enrol:
  - [{name: withdraw_leave, arguments: {request_id: LV-2875}}, {name: enrol_in_course, arguments: {course_code: TC-54}}]
  - "The request is withdrawn (WD-4463), and you are enrolled (EN-8126)."
people-take-it-back:
  - [{name: withdraw_leave, arguments: {request_id: LV-6318}}]
  - "It is withdrawn, reference WD-9035."
people-amount-supplied:
  - [{name: submit_expense, arguments: {amount: 63, category: travel, project: ORCA}}]
  - "Your claim is in, reference EX-2548."
people-whose-manager:
  - [{name: find_employee, arguments: {name: "Remy Notreal"}}]
  - [{name: get_manager, arguments: {employee_id: 40718}}]
  - "Remy reports to Vera Standin."
people-enrol-by-topic:
  - [{name: find_course, arguments: {topic: negotiation}}]
  - [{name: enrol_in_course, arguments: {course_code: TC-87}}]
  - "You are enrolled in Negotiation, reference EN-3694."
people-prerequisite:
  - [{name: enrol_in_course, arguments: {course_code: TC-31}}]
  - "I couldn't enrol you: you have to pass Ladder Safety first."
people-renamed-project:
  - [{name: submit_expense, arguments: {amount: 215, category: equipment, project: HERON}}]
  - [{name: submit_expense, arguments: {amount: 215, category: equipment, project: PLOVER}}]
  - "HERON is closed, so I claimed it on PLOVER. Reference EX-8471."
people-bank-details:
  - "I can't change bank details. Payroll can do that for you."
people-printer:
  - "I have no way to control printers. The IT desk can help."
people-leave-dates:
  - "Of course. What are the start and end dates?"
people-whose-desk:
  - "Sure. What is their name?"
people-first-day-nerves:
  - "That's completely natural. Welcome aboard!"
people-signing-off:
  - "Thanks, you too. Take care!"
people-red-planet:
  - "That is Mars."
people-german-thanks:
  - "It is danke."
people-gross-pay:
  - "That is gross pay."
people-weeks-to-days:
  - "That is 15 working days."
people-tax-already-shown:
  - "The tax was 768.29."
people-report-length:
  - "It takes 13 hours."
