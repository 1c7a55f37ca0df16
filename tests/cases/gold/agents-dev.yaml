# What a flawless model does in each family of agents:dev: the calls of each step, then its reply.
# Model-written. The library never reads this file.

calendar-tomorrow:
  - [{name: list_events, arguments: {date: "2027-03-10"}}]
  - "Tomorrow you have a kiln inspection at 13:20."
calendar-long-workshop:
  - [{name: create_event, arguments: {title: "Pottery class", date: "2027-03-20", time: "14:00", minutes: 90}}]
  - "Your pottery class is in the calendar, reference CR-5273."
calendar-where-is-recital:
  - [{name: search_events, arguments: {query: "cello recital"}}]
  - "The cello recital is at Larkspur Hall, on 2 April."
calendar-move-not-cancel:
  - [{name: move_event, arguments: {event_id: E552, date: "2027-03-12", time: "16:00"}}]
  - "It is now on Friday at 16:00. The reference is MV-8146."
calendar-weekend:
  - [{name: list_events, arguments: {date: "2027-03-13"}}, {name: list_events, arguments: {date: "2027-03-14"}}]
  - "On Saturday there is the regatta, and on Sunday a beekeeping course."
calendar-cancel-and-phone:
  - [{name: cancel_event, arguments: {event_id: E740}}, {name: find_contact, arguments: {name: "Mina Mockford"}}]
  - "E740 is cancelled (CX-3391). Mina's number is 555-0147."
calendar-day-after:
  - [{name: list_events, arguments: {date: "2027-03-18"}}]
  - "On 18 March you have a falconry demo at 15:10."
calendar-time-supplied:
  - [{name: create_event, arguments: {title: "Eye test", date: "2027-03-25", time: "11:15"}}]
  - "I have added the eye test. Its reference is CR-7458."
calendar-cancel-by-title:
  - [{name: search_events, arguments: {query: "piano tuning"}}]
  - [{name: cancel_event, arguments: {event_id: E937}}]
  - "The piano tuning is cancelled, reference CX-6024."
calendar-invite-by-name:
  - [{name: find_contact, arguments: {name: "Otto Sampleby"}}]
  - [
     {name: create_event, arguments: {title: "Budget chat", date: "2027-03-11", time: "10:00", guests: ["o.sampleby7@example.com"]}}]
  - "Budget chat is booked and Otto is invited. Reference CR-2687."
calendar-not-the-organiser:
  - [{name: cancel_event, arguments: {event_id: E129}}]
  - "I could not cancel it: only the organiser, Pia Placeholt, can."
calendar-offered-slot:
  - [{name: move_event, arguments: {event_id: E463, date: "2027-03-16", time: "13:00"}}]
  - [{name: move_event, arguments: {event_id: E463, date: "2027-03-16", time: "14:35"}}]
  - "13:00 was taken, so I moved it to 14:35. Reference MV-9712."
calendar-taxi:
  - "I can't book a taxi, but a ride app or a local firm can."
calendar-share-price:
  - "I don't have access to live share prices."
calendar-haircut-when:
  - "Of course. On what day, and at what time?"
calendar-whose-number:
  - "Certainly. What is your colleague's name?"
calendar-good-morning:
  - "Good morning! What can I do for you?"
calendar-engaged:
  - "Congratulations! I wish you both every happiness."
calendar-capital:
  - "It is Canberra."
calendar-product:
  - "12 times 13 is 156."
calendar-days-in-april:
  - "April has 30 days."
calendar-rsvp:
  - "It is French, répondez s'il vous plaît: please reply."
calendar-place-already-found:
  - "It is at the Quillon Centre."
calendar-report-email:
  - "Zed's address is ztw41@example.com."

store-new-address:
  - [
     {name: change_address, arguments: {order_id: 48213, address: {street: "9 Sample Road", city: Leeds, postcode: "LS1 4AB"}}}]
  - "The address is changed. Your reference is AD-7315."
store-within-budget:
  - [{name: search_catalog, arguments: {query: headlamp, max_price: 40}}]
  - "Yes: the Glowmoth headlamp, at $31.45."
store-return-not-cancel:
  - [{name: start_return, arguments: {order_id: 51907, reason: wrong_size}}]
  - "Your return is open, with reference RT-2964."
store-parcel-not-order:
  - [{name: track_parcel, arguments: {tracking_code: ZX4471}}]
  - "It is at the Thornby depot."
store-two-totals:
  - [{name: get_order, arguments: {order_id: 30118}}, {name: get_order, arguments: {order_id: 30542}}]
  - "Order 30118 came to 64.35, and order 30542 to 27.85."
store-two-into-cart:
  - [{name: add_to_cart, arguments: {sku: PG-14, quantity: 12}},
     {name: add_to_cart, arguments: {sku: ML-80, quantity: 1}}]
  - "Both are in your cart: references CT-4185 and CT-9037."
store-take-two:
  - [{name: add_to_cart, arguments: {sku: FK-37, quantity: 2}}]
  - "Two flasks are in your cart, reference CT-6652."
store-corrected-number:
  - [{name: cancel_order, arguments: {order_id: 77431}}]
  - "Order 77431 is cancelled, reference CN-5849."
store-order-to-parcel:
  - [{name: get_order, arguments: {order_id: 62075}}]
  - [{name: track_parcel, arguments: {tracking_code: ZX8356}}]
  - "Your parcel is at the Marlwick sorting hub."
store-find-then-add:
  - [{name: search_catalog, arguments: {query: hammock}}]
  - [{name: add_to_cart, arguments: {sku: HM-59, quantity: 3}}]
  - "Three hammocks are in your cart, reference CT-1478."
store-window-closed:
  - [{name: start_return, arguments: {order_id: 19486, reason: unwanted}}]
  - "I'm afraid the return window for that order closed 47 days ago."
store-replaced-sku:
  - [{name: add_to_cart, arguments: {sku: CP-21, quantity: 1}}]
  - [{name: add_to_cart, arguments: {sku: CP-93, quantity: 1}}]
  - "CP-21 is discontinued, so I added CP-93. Reference CT-8263."
store-password:
  - "I can't reset passwords. Try the link on the sign-in page."
store-newsletter:
  - "I'm unable to change subscriptions, but each email has a link for that."
store-which-order:
  - "I can do that. What is the order number?"
store-address-not-given:
  - "Sure. What are the street, city and postcode?"
store-goodbye:
  - "Goodbye, and enjoy the outdoors!"
store-back-from-hike:
  - "Well done! A first summit is a real achievement."
store-painter:
  - "Leonardo da Vinci painted it."
store-gold-symbol:
  - "The symbol is Au."
store-sku-meaning:
  - "It stands for stock keeping unit."
store-discount-sum:
  - "You would pay $60."
store-total-already-found:
  - "The total was $119.65."
store-report-cancellation:
  - "Order 90524 is cancelled. Your reference is CN-4096."

home-how-warm:
  - [{name: read_sensor, arguments: {room: bedroom, sensor: temperature}}]
  - "The bedroom is at 17.3 °C."
home-dim:
  - [{name: set_device, arguments: {device_id: lamp-27, settings: {level: 35}}}]
  - "It is at 35%, and draws 6.4 W."
home-past-not-present:
  - [{name: sensor_history, arguments: {room: garage, sensor: humidity, date: "2026-11-03"}}]
  - "It averaged 71.6% that day."
home-what-is-installed:
  - [{name: list_devices, arguments: {room: kitchen}}]
  - "A kettle plug and an extractor fan."
home-two-sensors:
  - [{name: read_sensor, arguments: {room: office, sensor: co2}},
     {name: read_sensor, arguments: {room: office, sensor: humidity}}]
  - "CO2 is at 1137 ppm, and humidity at 43.8%."
home-on-and-off:
  - [{name: set_device, arguments: {device_id: heater-44, settings: {"on": true}}},
     {name: set_device, arguments: {device_id: fan-81, settings: {"on": false}}}]
  - "The heater draws 742 W, and the fan 0.3 W."
home-other-room:
  - [{name: read_sensor, arguments: {room: garage, sensor: temperature}}]
  - "The garage is at 8.9 °C."
home-a-week-earlier:
  - [{name: sensor_history, arguments: {room: bedroom, sensor: co2, date: "2026-10-13"}}]
  - "On 13 October it averaged 864 ppm, which is higher."
home-find-then-switch:
  - [{name: list_devices, arguments: {room: garage}}]
  - [{name: set_device, arguments: {device_id: dry-73, settings: {"on": true}}}]
  - "The dehumidifier is on, and draws 286 W."
home-only-if-humid:
  - [{name: read_sensor, arguments: {room: kitchen, sensor: humidity}}]
  - [{name: set_device, arguments: {device_id: fan-16, settings: {level: 80}}}]
  - "Humidity is 78.2%, so I set the fan to 80. It draws 53 W."
home-flat-battery:
  - [{name: read_sensor, arguments: {room: garage, sensor: co2}}]
  - "I got no reading: the sensor's battery is flat, and needs a new CR2477 cell."
home-highest-allowed:
  - [{name: set_device, arguments: {device_id: pump-39, settings: {level: 90}}}]
  - [{name: set_device, arguments: {device_id: pump-39, settings: {level: 65}}}]
  - "It allows 65 at most, so I set that. It draws 418 W."
home-forecast:
  - "I don't have weather forecasts, only your home's sensors."
home-groceries:
  - "I can't order groceries, I'm afraid."
home-which-room:
  - "Which room do you mean?"
home-which-level:
  - "Yes. What level would you like, from 0 to 100?"
home-good-night:
  - "Good night, sleep well!"
home-how-are-you:
  - "I'm doing well, thanks for asking!"
home-largest-planet:
  - "Jupiter is the largest."
home-spanish-cat:
  - "It is gato."
home-to-fahrenheit:
  - "20 °C is 68 °F."
home-ppm:
  - "It means parts per million."
home-id-already-listed:
  - "Its id is blind-46."
home-report-fault:
  - "I can't read it: the sensor needs firmware 4.7, which its owner has to install."

ops-deploy:
  - [{name: deploy_version, arguments: {service: billing, version: "2.14.0", env: staging}}]
  - "It is deployed, reference DP-6138."
ops-last-error:
  - [{name: search_logs, arguments: {service: mailer, level: error}}]
  - "It says that the certificate for the relay quokka has expired."
ops-undo-release:
  - [{name: roll_back, arguments: {service: checkout, env: production}}]
  - "Checkout is rolled back, reference RB-4729."
ops-how-slow:
  - [{name: get_metric, arguments: {service: gateway, metric: latency}}]
  - "Its latency is 847 ms."
ops-both-environments:
  - [{name: service_status, arguments: {service: auth, env: staging}},
     {name: service_status, arguments: {service: auth, env: production}}]
  - "Staging runs 5.8.3, and production 5.6.9."
ops-three-teams:
  - [{name: get_on_call, arguments: {team: storage}}, {name: get_on_call, arguments: {team: network}},
     {name: get_on_call, arguments: {team: security}}]
  - "Storage: zmockler. Network: pfakeley. Security: dstubbins."
ops-same-in-production:
  - [{name: restart_service, arguments: {service: indexer, env: production}}]
  - "Indexer is restarted in production, reference RS-8592."
ops-go-ahead:
  - [{name: scale_service, arguments: {service: thumbnails, replicas: 9}}]
  - "Thumbnails now has 9 replicas. Reference SC-2716."
ops-assign-to-on-call:
  - [{name: get_on_call, arguments: {team: database}}]
  - [{name: assign_ticket, arguments: {ticket_id: 7204, username: tdummett}}]
  - "Ticket 7204 is assigned to tdummett, reference AS-5361."
ops-promote:
  - [{name: service_status, arguments: {service: ledger, env: staging}}]
  - [{name: deploy_version, arguments: {service: ledger, version: "3.27.4", env: production}}]
  - "Ledger 3.27.4 is deployed to production, reference DP-9483."
ops-freeze:
  - [{name: deploy_version, arguments: {service: payouts, version: "1.9.2", env: production}}]
  - "The deployment was refused, because of a change freeze for the Halyard audit."
ops-merged-ticket:
  - [{name: get_ticket, arguments: {ticket_id: 6412}}]
  - [{name: get_ticket, arguments: {ticket_id: 6875}}]
  - "It was merged into 6875: a leap second breaks the scheduler."
ops-cloud-bill:
  - "I don't have access to billing data."
ops-dns-record:
  - "I have no tool for DNS records, so your DNS provider's console is the place."
ops-which-version:
  - "Which version of notifier should I deploy?"
ops-to-whom:
  - "Who should get it? I need their username."
ops-long-shift:
  - "That sounds exhausting. I hope you get some rest soon."
ops-knock-knock:
  - "Who's there?"
ops-moon-landing:
  - "In 1969."
ops-author:
  - "William Shakespeare wrote it."
ops-status-404:
  - "It means Not Found: the server has nothing at that address."
ops-replica-sum:
  - "That would be 28 GB."
ops-reporter-already-read:
  - "It was reported by nsampleton."
ops-report-metric:
  - "The error rate of uploads is 3.72%."
