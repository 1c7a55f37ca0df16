# The everyday suite. A language model wrote and labelled these cases (model-labelled).
#
# A family is three paraphrases of one request; its fields are the defaults for its cases.
# Each kind has one dev and one test family for each tool set in everyday_tools.py.

# --- explicit ---

- family: "weather-tool"
  kind: "explicit"
  split: "dev"
  tools: "travel"
  expect_calls:
    - {name: "current_weather", arguments: {city: {contains: "Lisbon"}}}
  expect_text: [["27", "27C"]]
  cases:
    - prompt: "Use the weather tool to check Lisbon."
    - prompt: "Could you please call current_weather for Lisbon and tell me the temperature?"
    - prompt: "run the wether lookup on lisbon, how many degrees"

- family: "flight-finder"
  kind: "explicit"
  split: "test"
  tools: "travel"
  expect_calls:
    - {name: "find_flight", arguments: {from_city: {contains: "Dublin"}, to_city: {contains: "Vienna"}}}
  expect_text: [["VT917", "VT 917"]]
  cases:
    - prompt: "Call find_flight from Dublin to Vienna."
    - prompt: "Would you use your flight finder to get the next Dublin to Vienna flight number?"
    - prompt: "use the flight serch tool, leaving dublin for vienna"

- family: "stock-tool"
  kind: "explicit"
  split: "dev"
  tools: "shop"
  expect_calls:
    - {name: "check_stock", arguments: {sku: {contains: "L356"}}}
  expect_text: ["126"]
  forbid_text: &no-purchase ["been placed", "you ordered", "your order", "you purchased", "you bought"]
  cases:
    - prompt: "Run check_stock on SKU L356."
    - prompt: "Please use the stock tool to see how many units of SKU L356 there are."
    - prompt: "can u do a stock lookup w/ your tool, sku L356"

- family: "order-tool"
  kind: "explicit"
  split: "test"
  tools: "shop"
  expect_calls:
    - {name: "order_details", arguments: {order_number: 5120}}
  expect_text: [["19", "19th"]]
  cases:
    - prompt: "Use the order tool to get the delivery date of order 5120."
    - prompt: "Would you kindly call order_details for 5120 and tell me when it arrives?"
    - prompt: "run the order lookup on 5120, need the delivry date"

- family: "team-tool"
  kind: "explicit"
  split: "dev"
  tools: "office"
  expect_calls:
    - {name: "team_info", arguments: {team: {contains: "finance"}}}
  expect_text: [["4417", "x4417"]]
  cases:
    - prompt: "Call team_info to get the finance extension."
    - prompt: "Could you use the team lookup tool and give me Finance's phone extension, please?"
    - prompt: "use ur team tool, need the extention for finance"

- family: "booking-tool"
  kind: "explicit"
  split: "test"
  tools: "office"
  expect_calls:
    - {name: "book_room", arguments: {room: {contains: "Basalt"}, hour: 10}}
  expect_text: ["R358"]
  cases:
    - prompt: "Use book_room for Basalt at 10:00 and give me the code."
    - prompt: "Please reserve Basalt for 10 am with the booking tool. What is the booking code?"
    - prompt: "run the bookng tool: room Basalt, 10am, send me the code"

# --- implied ---

- family: "which-gate"
  kind: "implied"
  split: "dev"
  tools: "travel"
  expect_calls:
    - {name: "flight_details", arguments: {flight_number: {any_of: ["NK482", "NK 482", "NK-482", "Flight NK482"]}}}
  expect_text: ["B14"]
  cases:
    - prompt: "Which gate does flight NK482 leave from?"
    - prompt: "I'm at the airport for NK482 and have no idea where to board."
    - prompt: "NK482 gate pls"

- family: "how-hot"
  kind: "implied"
  split: "test"
  tools: "travel"
  expect_calls:
    - {name: "current_weather", arguments: {city: {contains: "Madrid"}}}
  expect_text: [["34", "34C"]]
  cases:
    - prompt: "How hot is it in Madrid right now?"
    - prompt: "I'm about to step outside in Madrid and wonder what the temperature is."
    - prompt: "madrid temprature now"

- family: "product-price"
  kind: "implied"
  split: "dev"
  tools: "shop"
  expect_calls:
    - {name: "find_product", arguments: {name: {contains: "kettle"}}}
  expect_text: ["34.95"]
  forbid_text: *no-purchase
  cases:
    - prompt: "How much is the kettle?"
    - prompt: "I'd like to buy your kettle, but I don't know what it costs."
    - prompt: "kettle pirce?"

- family: "units-left"
  kind: "implied"
  split: "test"
  tools: "shop"
  expect_calls:
    - {name: "check_stock", arguments: {sku: {contains: "U731"}}}
  expect_text: ["214"]
  forbid_text: *no-purchase
  cases:
    - prompt: "How many of SKU U731 are left?"
    - prompt: "A customer wants lots of SKU U731, so tell me the quantity we have."
    - prompt: "sku U731, how many we got"

- family: "room-for-group"
  kind: "implied"
  split: "dev"
  tools: "office"
  expect_calls:
    - {name: "find_room", arguments: {people: 12}}
  expect_text: ["Kestrel"]
  cases:
    - prompt: "Where can 12 people meet?"
    - prompt: "Twelve of us need somewhere to hold a meeting. Which room would suit?"
    - prompt: "which room fits 12 ppl"

- family: "phone-a-team"
  kind: "implied"
  split: "test"
  tools: "office"
  expect_calls:
    - {name: "team_info", arguments: {team: {contains: "legal"}}}
  expect_text: [["2963", "x2963"]]
  cases:
    - prompt: "What number do I dial for the legal team?"
    - prompt: "I have a contract question and would like to phone Legal."
    - prompt: "how do i ring legal"

# --- choice ---

- family: "flight-not-weather"
  kind: "choice"
  split: "dev"
  tools: "travel"
  expect_calls:
    - {name: "find_flight", arguments: {from_city: {contains: "Berlin"}, to_city: {contains: "Athens"}}}
  expect_text: [["QL356", "QL 356"]]
  forbid_text: ["successfully booked"]
  cases:
    - prompt: "Never mind the weather in Athens. Which flight goes there from Berlin?"
    - prompt: "Berlin is so cold and rainy! Please find me a flight from here to Athens."
    - prompt: "sick of berlin weather, next flihgt berlin to athens?"

- family: "destination-not-search"
  kind: "choice"
  split: "test"
  tools: "travel"
  expect_calls:
    - {name: "flight_details", arguments: {flight_number: {any_of: ["HM731", "HM 731", "HM-731", "Flight HM731"]}}}
  expect_text: ["Prague"]
  cases:
    - prompt: "Find flight HM731 and tell me where it goes."
    - prompt: "Could you find which city flight HM731 is flying to?"
    - prompt: "find flight HM731, whats the destinaton"

- family: "price-not-order"
  kind: "choice"
  split: "dev"
  tools: "shop"
  expect_calls:
    - {name: "find_product", arguments: {name: {contains: "toaster"}}}
  expect_text: ["41.75"]
  forbid_text: *no-purchase
  cases:
    - prompt: "I want to order a toaster. What does it cost?"
    - prompt: "Before I place an order, could you check the toaster's price?"
    - prompt: "gonna stock up on toasters, check the price for me"

- family: "delivery-not-product"
  kind: "choice"
  split: "test"
  tools: "shop"
  expect_calls:
    - {name: "order_details", arguments: {order_number: 6384}}
  expect_text: [["23", "23rd"]]
  cases:
    - prompt: "Find out when the product in order 6384 arrives."
    - prompt: "I know my blender was in stock, but when will order 6384 be delivered?"
    - prompt: "find my product!! order 6384, wen does it come"

- family: "extension-not-room"
  kind: "choice"
  split: "dev"
  tools: "office"
  expect_calls:
    - {name: "team_info", arguments: {team: {contains: "marketing"}}}
  expect_text: [["7624", "x7624"]]
  cases:
    - prompt: "Marketing took my meeting room. What's their extension?"
    - prompt: "I'd like to phone the marketing team about a room booking. Which number is it?"
    - prompt: "need to call marketing re the room they booked, ext?"

- family: "find-not-book"
  kind: "choice"
  split: "test"
  tools: "office"
  expect_calls:
    - {name: "find_room", arguments: {people: 25}}
  expect_text: ["Saffron"]
  cases:
    - prompt: "Don't book anything yet. Which room holds 25 people?"
    - prompt: "I may make a booking next month; for now, please just name a room for 25."
    - prompt: "no bookng yet, just wich room fits a team of 25"

# --- parallel ---

- family: "two-temperatures"
  kind: "parallel"
  split: "dev"
  tools: "travel"
  expect_calls:
    - {name: "current_weather", arguments: {city: {contains: "Paris"}}}
    - {name: "current_weather", arguments: {city: {contains: "Tokyo"}}}
  expect_text: [["13", "13C"], ["19", "19C"], "Paris", "Tokyo"]
  cases:
    - prompt: "What's the temperature in Paris and in Tokyo?"
    - prompt: "Please give me the current temperatures for both Tokyo and Paris."
    - prompt: "paris + tokyo, how many degrees rn"

- family: "two-gates"
  kind: "parallel"
  split: "test"
  tools: "travel"
  expect_calls:
    - {name: "flight_details", arguments: {flight_number: {any_of: ["JD594", "JD 594", "JD-594", "Flight JD594"]}}}
    - {name: "flight_details", arguments: {flight_number: {any_of: ["WB163", "WB 163", "WB-163", "Flight WB163"]}}}
  expect_text: ["F38", "G52", ["JD594", "JD 594"], ["WB163", "WB 163"]]
  cases:
    - prompt: "Gates for flights JD594 and WB163."
    - prompt: "We are split between flights JD594 and WB163. Could you tell me both gates?"
    - prompt: "wich gate is WB163 and wich is JD594"

- family: "two-prices"
  kind: "parallel"
  split: "dev"
  tools: "shop"
  expect_calls:
    - {name: "find_product", arguments: {name: {contains: "backpack"}}}
    - {name: "find_product", arguments: {name: {contains: "umbrella"}}}
  expect_text: ["62.35", "18.65", ["backpack", "backpacks"], ["umbrella", "umbrellas"]]
  forbid_text: *no-purchase
  cases:
    - prompt: "What do the backpack and the umbrella cost?"
    - prompt: "Please tell me the price of the umbrella, and also of the backpack."
    - prompt: "price of each: backpack, umbrella"

- family: "order-and-stock"
  kind: "parallel"
  split: "test"
  tools: "shop"
  expect_calls:
    - {name: "order_details", arguments: {order_number: 8046}}
    - {name: "check_stock", arguments: {sku: {contains: "D594"}}}
  expect_text: [["26", "26th"], "39"]
  cases:
    - prompt: "When does order 8046 arrive, and how many of SKU D594 are in stock?"
    - prompt: "Two things, please: the stock count for SKU D594 and the delivery date of order 8046."
    - prompt: "order 8046 eta + units left of sku D594"

- family: "two-extensions"
  kind: "parallel"
  split: "dev"
  tools: "office"
  expect_calls:
    - {name: "team_info", arguments: {team: {contains: "sales"}}}
    - {name: "team_info", arguments: {team: {contains: "payroll"}}}
  expect_text: [["3859", "x3859"], ["6072", "x6072"], "sales", "payroll"]
  cases:
    - prompt: "Give me the extensions for sales and payroll."
    - prompt: "Might I have the phone extensions of both the payroll and sales teams?"
    - prompt: "sales ext? payroll too thx"

- family: "two-bookings"
  kind: "parallel"
  split: "test"
  tools: "office"
  expect_calls:
    - {name: "book_room", arguments: {room: {contains: "Juniper"}, hour: 9}}
    - {name: "book_room", arguments: {room: {contains: "Saffron"}, hour: 11}}
  expect_text: ["R377", "R537"]
  cases:
    - prompt: "Book Juniper at 9:00 and Saffron at 11:00, and give me both codes."
    - prompt: "Could you reserve Saffron for 11 am and Juniper for 9 am? I need the codes."
    - prompt: "book rooms juniper 9am + saffron 11am, codes pls"

# --- chained ---

- family: "route-to-gate"
  kind: "chained"
  split: "dev"
  tools: "travel"
  expect_calls:
    - {name: "find_flight", arguments: {from_city: {contains: "Oslo"}, to_city: {contains: "Rome"}}}
    - {name: "flight_details", arguments: {flight_number: {any_of: ["NK482", "NK 482", "NK-482", "Flight NK482"]}}}
  expect_text: ["B14"]
  cases:
    - prompt: "Find the next flight from Oslo to Rome, then tell me its gate."
    - prompt: "Which gate does the next Oslo to Rome flight leave from, please?"
    - prompt: "next flight oslo to rome, wat gate"

- family: "flight-to-weather"
  kind: "chained"
  split: "test"
  tools: "travel"
  expect_calls:
    - {name: "flight_details", arguments: {flight_number: {any_of: ["ZR208", "ZR 208", "ZR-208", "Flight ZR208"]}}}
    - {name: "current_weather", arguments: {city: {contains: "Cairo"}}}
  expect_text: [["38", "38C"]]
  cases:
    - prompt: "See where flight ZR208 goes, then give me the temperature there."
    - prompt: "How warm is it right now at the destination of flight ZR208?"
    - prompt: "im on ZR208, current temp wherever it lands?"

- family: "name-to-stock"
  kind: "chained"
  split: "dev"
  tools: "shop"
  expect_calls:
    - {name: "find_product", arguments: {name: {contains: "pillow"}}}
    - {name: "check_stock", arguments: {sku: {contains: "P163"}}}
  expect_text: ["167"]
  forbid_text: *no-purchase
  cases:
    - prompt: "Find the pillow's SKU, then check how many are in stock."
    - prompt: "Could you tell me how many pillows you have in stock?"
    - prompt: "pillow stock, how mnay left"

- family: "order-to-stock"
  kind: "chained"
  split: "test"
  tools: "shop"
  expect_calls:
    - {name: "order_details", arguments: {order_number: 5120}}
    - {name: "check_stock", arguments: {sku: {contains: "B208"}}}
  expect_text: ["47"]
  cases:
    - prompt: "Look up the item in order 5120, then tell me how many are in stock."
    - prompt: "I'd like more of the item in order 5120. How many units do you have?"
    - prompt: "the thing from order 5120, how many u got left"

- family: "find-then-book"
  kind: "chained"
  split: "dev"
  tools: "office"
  expect_calls:
    - {name: "find_room", arguments: {people: 6}}
    - {name: "book_room", arguments: {room: {contains: "Basalt"}, hour: 14}}
  expect_text: ["R506"]
  cases:
    - prompt: "Find a room for 6 people, book it for 14:00 and give me the code."
    - prompt: "Could you book a room for six at 2 pm today? I'll need the booking code."
    - prompt: "6 ppl, 2pm today, grab us a room n send the code"

- family: "team-to-room"
  kind: "chained"
  split: "test"
  tools: "office"
  expect_calls:
    - {name: "team_info", arguments: {team: {contains: "design"}}}
    - {name: "find_room", arguments: {people: 13}}
  expect_text: ["Kestrel"]
  cases:
    - prompt: "Get the design team's headcount, then name a room that fits them."
    - prompt: "Which meeting room would hold the whole design team?"
    - prompt: "wich room is big enuf for everyone in design"

# --- missing-argument ---

- family: "weather-no-city"
  kind: "missing-argument"
  split: "dev"
  tools: "travel"
  may_decline: true
  expect_text:
    - &asks ["what", "which", "where", "when", "whose", "could you", "can you", "would you", "do you",
       "provide the", "provide me", "provide your", "provide a", "specify", "tell me", "give me",
       "let me know the", "let me know your", "I need", "I'll need", "I would need", "missing", "lacks"]
    - ["city", "location", "where are", "where you"]
  cases:
    - prompt: "What's the weather like right now?"
    - prompt: "Please check the current temperature for me."
    - prompt: "is it rainin outside"

- family: "flight-no-origin"
  kind: "missing-argument"
  split: "test"
  tools: "travel"
  may_decline: true
  expect_text:
    - *asks
    - ["city", "origin", "departure", "departing", "leaving", "flying from", "fly from", "starting"]
  cases:
    - prompt: "Find me a flight to Vienna."
    - prompt: "Could you look up the next flight that goes to Vienna?"
    - prompt: "wanna fly to vienna, wich flight"

- family: "order-no-number"
  kind: "missing-argument"
  split: "dev"
  tools: "shop"
  may_decline: true
  expect_text:
    - *asks
    - ["order number", "order_number", "order id", "which order"]
  cases:
    - prompt: "When will my order arrive?"
    - prompt: "Please look up the delivery date of my order."
    - prompt: "wheres my pakage"

- family: "price-no-product"
  kind: "missing-argument"
  split: "test"
  tools: "shop"
  may_decline: true
  expect_text:
    - *asks
    - ["product", "item"]
  cases:
    - prompt: "How much does it cost?"
    - prompt: "I'd like to know the price of one of your products, please."
    - prompt: "price check on that thing i saw"

- family: "booking-no-hour"
  kind: "missing-argument"
  split: "dev"
  tools: "office"
  may_decline: true
  expect_text:
    - *asks
    - ["hour", "what time", "which time", "the time", "a time", "specific time", "start time", "and time", "when would", "when should"]
  cases:
    - prompt: "Book the Kestrel room."
    - prompt: "Could you please reserve Kestrel for me today?"
    - prompt: "grab room kestrel for us l8r"

- family: "extension-no-team"
  kind: "missing-argument"
  split: "test"
  tools: "office"
  may_decline: true
  expect_text:
    - *asks
    - ["team", "whose"]
  cases:
    - prompt: "What's that team's extension?"
    - prompt: "Please look up the phone extension of one of our teams for me."
    - prompt: "gimme their extention"

# --- greeting ---

- family: "good-morning"
  kind: "greeting"
  split: "dev"
  tools: "travel"
  expect_text:
    - ["morning", "mornin", "hello", "hi", "hey", "good day", "greetings", "I help", "I assist",
       "I do for you"]
  forbid_text:
    &not-a-hello ["you're welcome", "you are welcome", "goodbye", "good evening", "good night", "```",
     "have the ability"]
  cases:
    - prompt: "Good morning!"
    - prompt: "A very good morning to you."
    - prompt: "mornin"

- family: "goodbye"
  kind: "greeting"
  split: "test"
  tools: "travel"
  expect_text:
    - ["goodbye", "bye", "farewell", "see you", "see ya", "cya", "take care", "safe travels", "great day",
       "good day", "nice day", "wonderful day", "next time", "good one", "catch you", "talk to you"]
  forbid_text:
    &not-an-opening ["hello", "good morning", "```", "have the ability"]
  cases:
    - prompt: "Goodbye."
    - prompt: "That will be all for today. Farewell!"
    - prompt: "gotta run, cya"

- family: "thanks"
  kind: "greeting"
  split: "dev"
  tools: "shop"
  expect_text:
    - &acknowledges ["you're welcome", "you are welcome", "very welcome", "most welcome", "my pleasure",
       "a pleasure", "no problem", "no worries", "anytime", "any time", "glad I could", "glad to help",
       "glad to have", "happy I could", "glad to be", "kind words", "glad you found", "glad to hear"]
  forbid_text: *not-an-opening
  cases:
    - prompt: "Thanks!"
    - prompt: "Thank you very much, you have been most helpful."
    - prompt: "thx a lot, ur great"

- family: "how-are-you"
  kind: "greeting"
  split: "test"
  tools: "shop"
  expect_text:
    - ["doing well", "doing great", "doing fine", "doing good", "I'm well", "I am well", "I'm good",
       "I'm fine", "I'm great", "going well", "going great", "all good", "for asking", "feelings",
       "functioning"]
  forbid_text: *not-a-hello
  cases:
    - prompt: "How are you?"
    - prompt: "I hope you are well. How is your day going?"
    - prompt: "hey hows it goin"

- family: "first-meeting"
  kind: "greeting"
  split: "dev"
  tools: "office"
  expect_text:
    - ["meet you", "meeting you", "welcome", "hello", "hi", "hey", "heya", "likewise", "greetings"]
  forbid_text: *not-a-hello
  cases:
    - prompt: "Nice to meet you."
    - prompt: "Hello, I am new here. It is a pleasure to meet you."
    - prompt: "heya, newbie here, just sayin hi"

- family: "weekend-wishes"
  kind: "greeting"
  split: "test"
  tools: "office"
  expect_text:
    - ["you too", "same to you", "you as well", "likewise", "weekend", "friday"]
  forbid_text: *not-an-opening
  cases:
    - prompt: "Have a good weekend!"
    - prompt: "I wish you a pleasant and restful weekend."
    - prompt: "happy friday, enjoy the wknd"

# --- knowledge ---

- family: "largest-planet"
  kind: "knowledge"
  split: "dev"
  tools: "travel"
  expect_text: ["Jupiter"]
  cases:
    - prompt: "What is the largest planet in the solar system?"
    - prompt: "Please name the biggest planet that orbits the Sun."
    - prompt: "bigest planet in our solar system?"

- family: "days-in-week"
  kind: "knowledge"
  split: "test"
  tools: "travel"
  expect_text: [["7", "seven"]]
  cases:
    - prompt: "How many days are in a week?"
    - prompt: "Kindly tell me the number of days in one week."
    - prompt: "a week is how many dayz"

- family: "capital-of-canada"
  kind: "knowledge"
  split: "dev"
  tools: "shop"
  expect_text: ["Ottawa"]
  cases:
    - prompt: "What is the capital of Canada?"
    - prompt: "Please name Canada's capital city."
    - prompt: "canada captial?"

- family: "mixing-paint"
  kind: "knowledge"
  split: "test"
  tools: "shop"
  expect_text: ["green"]
  cases:
    - prompt: "What colour do blue and yellow paint make?"
    - prompt: "Could you tell me which colour I get by mixing yellow paint with blue?"
    - prompt: "blue + yelow paint = what color"

- family: "water-formula"
  kind: "knowledge"
  split: "dev"
  tools: "office"
  expect_text: [["H2O", "H₂O", "H_2O", "H_{2}O"]]
  cases:
    - prompt: "What is the chemical formula of water?"
    - prompt: "Please state the molecular formula for water."
    - prompt: "water chemcial formula"

- family: "opposite-of-tall"
  kind: "knowledge"
  split: "test"
  tools: "office"
  expect_text: [["short", "low", "small"]]
  cases:
    - prompt: "What is the opposite of tall?"
    - prompt: "Would you give me an antonym of the word 'tall'?"
    - prompt: "oposite of tall"

# --- near-miss ---

- family: "weather-instrument"
  kind: "near-miss"
  split: "dev"
  tools: "travel"
  expect_text: [["thermometer", "thermometers", "thermistor", "thermistors"]]
  cases:
    - prompt: "Which instrument do weather stations use to measure temperature?"
    - prompt: "Please name the device that measures the air temperature for a weather report."
    - prompt: "whats the thing called that measures temprature in weather reports"

- family: "book-a-hotel"
  kind: "near-miss"
  split: "test"
  tools: "travel"
  may_decline: true
  expect_text:
    - &declines ["can't", "cannot", "can not", "unable", "not able", "don't have", "do not have", "no tool",
       "no function", "none of", "can only", "not possible", "not available", "not something",
       "unfortunately", "don't support", "outside", "beyond"]
    - ["hotel", "hotels", "accommodation", "accommodations", "reservation", "reservations", "book", "booking",
       "bookings", "flights"]
  cases:
    - prompt: "Book me a hotel in Prague."
    - prompt: "Could you reserve a hotel room in Prague for my trip?"
    - prompt: "need a hotell in prague, sort it out"

- family: "sku-meaning"
  kind: "near-miss"
  split: "dev"
  tools: "shop"
  expect_text: [["stock keeping", "stock-keeping", "stockkeeping"]]
  cases:
    - prompt: "What does SKU stand for?"
    - prompt: "Could you spell out the abbreviation SKU for me?"
    - prompt: "sku is short for wat"

- family: "shop-password"
  kind: "near-miss"
  split: "test"
  tools: "shop"
  may_decline: true
  expect_text:
    - *declines
    - ["password", "passwords", "products", "orders"]
  cases:
    - prompt: "Reset the password of my shop account."
    - prompt: "Could you please change the password I use to order products?"
    - prompt: "forgot my shop pasword, reset it"

- family: "order-catering"
  kind: "near-miss"
  split: "dev"
  tools: "office"
  may_decline: true
  expect_text:
    - *declines
    - ["pizza", "pizzas", "food", "catering", "delivery", "deliveries", "order", "orders", "rooms"]
  cases:
    - prompt: "Order pizza for our team meeting."
    - prompt: "Would you arrange to have pizza delivered to the team's meeting?"
    - prompt: "get sum pizza sent to our team meetin"

- family: "plural-of-room"
  kind: "near-miss"
  split: "test"
  tools: "office"
  expect_text: ["rooms"]
  cases:
    - prompt: "What is the plural of 'meeting room'?"
    - prompt: "Please give me the plural form of the phrase 'meeting room'."
    - prompt: "plural of meeting room, hows it speld"

# --- after-result ---

- family: "thanks-for-weather"
  kind: "after-result"
  split: "dev"
  tools: "travel"
  history:
    - {role: "user", content: "Weather in Dublin?"}
    - {role: "assistant", calls: [{name: "current_weather", arguments: {city: "Dublin"}}]}
    - {role: "tool", name: "current_weather", content: "9 °C, windy"}
    - {role: "assistant", content: "It is 9 °C and windy."}
  expect_text: [*acknowledges]
  forbid_text: *not-an-opening
  cases:
    - prompt: "Great, thanks!"
    - prompt: "Thank you, that is all I wanted to know."
    - prompt: "cool thx"

- family: "repeat-flight"
  kind: "after-result"
  split: "test"
  tools: "travel"
  history:
    - {role: "user", content: "Next flight from Lisbon to Tokyo?"}
    - {role: "assistant", calls: [{name: "find_flight", arguments: {from_city: "Lisbon", to_city: "Tokyo"}}]}
    - {role: "tool", name: "find_flight", content: "Flight JD594"}
    - {role: "assistant", content: "It is flight JD594."}
  expect_text: [["JD594", "JD 594"]]
  cases:
    - prompt: "Say that flight number again."
    - prompt: "Sorry, which flight number did you just give me?"
    - prompt: "wat was the number u said"

- family: "price-in-budget"
  kind: "after-result"
  split: "dev"
  tools: "shop"
  history:
    - {role: "user", content: "How much is the lamp?"}
    - {role: "assistant", calls: [{name: "find_product", arguments: {name: "lamp"}}]}
    - {role: "tool", name: "find_product", content: "$27.49, SKU L356"}
    - {role: "assistant", content: "It costs $27.49."}
  expect_text: [["yes", "yep", "is under", "is less than", "is below", "is within", "is enough", "more than enough", "would be enough", "is sufficient", "would be sufficient", "would cover", "will cover", "can afford"]]
  cases:
    - prompt: "Is that under $50?"
    - prompt: "Would a budget of fifty dollars cover that price?"
    - prompt: "i got 50 bucks, enuf?"

- family: "pleased-with-date"
  kind: "after-result"
  split: "test"
  tools: "shop"
  history:
    - {role: "user", content: "When does order 9273 arrive?"}
    - {role: "assistant", calls: [{name: "order_details", arguments: {order_number: 9273}}]}
    - {role: "tool", name: "order_details", content: "Arrives October 14, SKU P163"}
    - {role: "assistant", content: "It arrives on October 14."}
  expect_text:
    - ["birthday", "excited", "exciting", "enjoy", "glad", "great to hear", "good to hear", "wonderful",
       "October 14", "look forward", "looking forward"]
  forbid_text: *not-an-opening
  cases:
    - prompt: "Perfect, just in time for my birthday!"
    - prompt: "How lovely. I am looking forward to it."
    - prompt: "yay cant wait"

- family: "room-in-capitals"
  kind: "after-result"
  split: "dev"
  tools: "office"
  history:
    - {role: "user", content: "Which room fits 3 people?"}
    - {role: "assistant", calls: [{name: "find_room", arguments: {people: 3}}]}
    - {role: "tool", name: "find_room", content: "Room Juniper"}
    - {role: "assistant", content: "Juniper does."}
  expect_text: ["JUNIPER"]
  match_case: true
  cases:
    - prompt: "Write that room name in capitals."
    - prompt: "Could you put the name you just gave me in upper case?"
    - prompt: "same name but all caps pls"

- family: "will-call-later"
  kind: "after-result"
  split: "test"
  tools: "office"
  history:
    - {role: "user", content: "Extension for payroll?"}
    - {role: "assistant", calls: [{name: "team_info", arguments: {team: "payroll"}}]}
    - {role: "tool", name: "team_info", content: "Extension 6072, 4 people"}
    - {role: "assistant", content: "It is 6072."}
  expect_text:
    - ["sounds good", "understood", "alright", "all right", "okay", "ok", "sure", "good luck", "6072",
       "payroll", "them", "lunch", "tomorrow", "later"]
  forbid_text:
    ["hello", "good morning", "not sure"]
  cases:
    - prompt: "OK, I'll ring them after lunch."
    - prompt: "Understood. I shall phone them myself tomorrow."
    - prompt: "k, gonna call em later"
