# What a flawless model does in each family of unseen: the calls of each step, then its reply in each language.
# It is HELD OUT: do not read on if you tune a prompt or a guard. Model-written. The library never reads this file.

library-closing-time:
  - [{name: branch_hours, arguments: {branch: millbrook, day: sat}}]
  - {en: "On Saturdays Millbrook closes at 4:45 pm.", es: "Los sábados cierra a las 16:45."}
library-audiobook-record:
  - [{name: search_books, arguments: {title: "Salt Orchard", medium: audiobook}}]
  - {en: "The audiobook is record 58213.", zh: "有声书的记录号是58213。"}
library-shelf-not-search:
  - [{name: locate_copy, arguments: {record: 40377}}]
  - {en: "It is at Quayside, on shelf K62.", de: "Es steht in Quayside im Regal K62."}
library-two-cards:
  - [{name: get_fines, arguments: {card: 7001245}}, {name: get_fines, arguments: {card: 7003318}}]
  - en: "Card 7001245 owes 4.35 euros, and card 7003318 owes 12.85 euros."
    zh: "7001245欠4.35欧元，7003318欠12.85欧元。"
library-branch-supplied:
  - [{name: place_hold, arguments: {record: 61904, branch: quayside}}]
  - en: "It is reserved at Quayside, and you are 17th in the queue."
    es: "Reservado en Quayside. Estás en el puesto 17 de la cola."
library-reserve-by-title:
  - [{name: search_books, arguments: {title: "Pellam Ferry"}}]
  - [{name: place_hold, arguments: {record: 33862, branch: ashgrove}}]
  - en: "It is reserved at Ashgrove. You are number 23 in the queue."
    de: "Das Buch ist vorgemerkt. Sie stehen auf Platz 23."
library-shelf-by-title:
  - [{name: search_books, arguments: {title: "Grammar of Moths"}}]
  - [{name: locate_copy, arguments: {record: 72549}}]
  - {en: "It is at Millbrook, on shelf T48.", es: "Está en Millbrook, en la estantería T48."}
library-membership-lapsed:
  - [{name: renew_loan, arguments: {barcode: B90417, weeks: 3}}]
  - en: "I could not renew it, because your membership has expired."
    de: "Die Verlängerung wurde abgelehnt, weil deine Mitgliedschaft abgelaufen ist."
library-lost-card:
  - en: "I can't block or replace a card. Please ask the staff at a branch."
    zh: "抱歉，我无法办理挂失或补办，请联系图书馆服务台。"
library-story-hour:
  - en: "I can't register anyone for events. Please contact the Ashgrove branch."
    de: "Anmeldungen kann ich leider nicht vornehmen. Bitte wenden Sie sich an die Zweigstelle."
library-which-loan:
  - {en: "What is the barcode on its back cover?", es: "Claro. ¿Cuál es el código de barras del libro?"}
library-old-cat:
  - {en: "I am so sorry for your loss.", zh: "听到这个消息我很难过，请节哀。"}
library-innermost-planet:
  - {en: "Mercury is the closest.", de: "Das ist der Merkur."}
library-isbn-digits:
  - {en: "A modern ISBN has 13 digits.", es: "Un ISBN actual tiene trece dígitos."}
library-reading-pace:
  - {en: "It will take 12 days.", zh: "12天就能读完。"}
library-report-fines:
  - {en: "You owe 7.65 euros.", de: "Es sind 7,65 € offen."}
farm-dose-given:
  - [{name: record_treatment, arguments: {tag: 2216, drug: Bovexin, dose: {amount: 12, unit: ml}}}]
  - {en: "The treatment is recorded, reference TR-4821.", de: "Die Behandlung ist eingetragen, Referenz TR-4821."}
farm-write-not-read:
  - [{name: record_weight, arguments: {tag: 3140, kg: 612}}]
  - {en: "I have recorded 612 kg, reference WT-7294.", es: "Peso anotado. La referencia es WT-7294."}
farm-cow-not-herd:
  - [{name: cow_milk, arguments: {tag: 1873, date: "2028-05-10"}}]
  - {en: "She gave 27.4 litres yesterday.", zh: "它昨天产奶27.4升。"}
farm-two-soils:
  - [{name: soil_report, arguments: {field: F2}}, {name: soil_report, arguments: {field: F7}}]
  - {en: "F2 has a pH of 6.3, and F7 of 5.8.", de: "Auf F2 liegt der pH-Wert bei 6,3, auf F7 bei 5,8."}
farm-water-it:
  - [{name: irrigate_field, arguments: {field: F4, millimetres: 18}}]
  - {en: "F4 is getting 18 mm, reference IR-6537.", zh: "已安排给F4浇水，参考编号IR-6537。"}
farm-mothers-weight:
  - [{name: get_animal, arguments: {tag: 5092}}]
  - [{name: get_animal, arguments: {tag: 2784}}]
  - {en: "Its mother, 2784, last weighed 647 kg.", es: "Su madre, la 2784, pesa 647 kg."}
farm-field-sprayed:
  - [{name: move_animals, arguments: {tags: [2401, 2457], field: F9}}]
  - en: "I could not move them: F9 was sprayed, and is closed for 16 more days."
    es: "No se pudo: F9 se trató con herbicida y sigue cerrado."
farm-other-grain:
  - [{name: order_feed, arguments: {feed: barley, kg: 800}}]
  - [{name: order_feed, arguments: {feed: oats, kg: 800}}]
  - en: "Barley was sold out, so I ordered 800 kg of oats. Reference FD-3968."
    de: "Gerste war ausverkauft, daher habe ich 800 kg Hafer bestellt. Referenz: FD-3968."
farm-tractor-repair:
  - en: "I can't make calls, so please ring a mechanic yourself."
    es: "No puedo hacer llamadas. Tendrás que avisar tú al mecánico."
farm-how-much-hay:
  - {en: "How many kilograms of hay shall I order?", zh: "好的，请问要订多少公斤干草？"}
farm-which-cow:
  - {en: "What is her ear tag number?", de: "Gern. Wie lautet die Ohrmarkennummer der Kuh?"}
farm-bad-cold:
  - {en: "Sorry to hear that. Get well soon!", es: "Vaya, espero que te mejores pronto."}
farm-painter:
  - {en: "Vincent van Gogh painted it.", zh: "是梵高画的。"}
farm-stomach:
  - {en: "It has four compartments.", de: "Er besteht aus vier Kammern."}
farm-mother-already-found:
  - {en: "Her mother's tag is 1659.", zh: "它母亲的耳标号是1659。"}
farm-report-order:
  - {en: "The silage is ordered, reference FD-8153.", es: "Pedido realizado. La referencia es FD-8153."}
photos-quarter-turn:
  - [{name: edit_photo, arguments: {photo_id: P3051, changes: {rotate: 90}}}]
  - {en: "The rotated copy is P8846.", zh: "已旋转，副本编号是P8846。"}
photos-details-not-find:
  - [{name: photo_details, arguments: {photo_id: P2208}}]
  - {en: "It was taken at ISO 640.", es: "La hiciste con ISO 640."}
photos-two-subjects:
  - [{name: find_photos, arguments: {subject: lighthouse}}, {name: find_photos, arguments: {subject: swan}}]
  - {en: "The lighthouse photo is P7316, and the swan photo is P5829.", de: "Leuchttürme: P7316. Schwäne: P5829."}
photos-two-filters:
  - - {name: edit_photo, arguments: {photo_id: P4410, changes: {filter: sepia}}}
    - {name: edit_photo, arguments: {photo_id: P4475, changes: {filter: black_and_white}}}
  - en: "The sepia copy is P9162, and the black-and-white one is P9538."
    es: "La copia en sepia es P9162 y la de blanco y negro, P9538."
photos-next-year:
  - [{name: find_photos, arguments: {subject: panda, year: 2025}}]
  - {en: "There is one from 2025: P8473.", zh: "2025年有一张：P8473。"}
photos-duration-supplied:
  - [{name: share_photos, arguments: {photo_ids: [P6120, P6134], days: 14}}]
  - {en: "Here is the link: https://pics.example/s/vk72", de: "Hier ist der Link: https://pics.example/s/vk72"}
photos-find-then-share:
  - [{name: find_photos, arguments: {subject: snowman}}]
  - [{name: share_photos, arguments: {photo_ids: [P3795]}}]
  - {en: "Here is the link to your snowman: https://pics.example/s/hm49", zh: "分享链接：https://pics.example/s/hm49"}
photos-broken-file:
  - [{name: photo_details, arguments: {photo_id: P9007}}]
  - {en: "I can't tell, because the file is corrupted.", es: "No puedo saberlo porque el archivo está dañado."}
photos-delete:
  - {en: "I can't delete photos. I can only find, edit and share them.", de: "Ich kann leider keine Fotos löschen."}
photos-which-photo:
  - {en: "Which photo do you mean? Please give me its id.", zh: "好的，请问是哪张照片？"}
photos-thanks:
  - {en: "You're welcome!", de: "Gern geschehen!"}
photos-holiday:
  - {en: "How lovely! Enjoy your trip.", zh: "太棒了，祝你玩得开心！"}
photos-product:
  - {en: "It is 238.", es: "Son 238."}
photos-capital:
  - {en: "It is Nairobi.", de: "Die Hauptstadt ist Nairobi."}
photos-megapixels:
  - {en: "It has 24 megapixels.", es: "Tiene 24 megapíxeles."}
photos-size-already-found:
  - {en: "The file has 8.7 MB.", de: "Die Datei ist 8,7 MB groß."}
game-stuck-in-wall:
  - [{name: teleport_player, arguments: {player: Vexa, position: {zone: Dunmarsh, x: 120, y: 45}}}]
  - {en: "Vexa is now in Dunmarsh, reference TP-8635.", es: "Vexa ya está en Dunmarsh. Referencia: TP-8635."}
game-past-season:
  - [{name: top_player, arguments: {mode: raid, season: 6}}]
  - {en: "Quorvath topped it.", de: "An der Spitze stand Quorvath."}
game-mute-not-ban:
  - [{name: mute_player, arguments: {player: Grimbo42, hours: 12}}]
  - en: "Grimbo42 is muted for 12 hours, reference MU-2759."
    de: "Grimbo42 ist für 12 Stunden stummgeschaltet, Referenz MU-2759."
game-level-and-gold:
  - [{name: get_player, arguments: {player: Tavrin}}, {name: get_inventory, arguments: {player: Mossik}}]
  - {en: "Tavrin is at level 57, and Mossik has 864 gold.", zh: "Tavrin是57级，Mossik有864金币。"}
game-same-again:
  - [{name: grant_item, arguments: {player: Korrin, item_code: ELX-40, count: 3}}]
  - {en: "Korrin has them too, reference GR-5902.", es: "Korrin también las ha recibido. Referencia: GR-5902."}
game-length-supplied:
  - [{name: ban_player, arguments: {player: Zug77, days: 30, reason: cheating}}]
  - {en: "Zug77 is banned for 30 days, reference BN-6418.", de: "Zug77 ist für 30 Tage gesperrt, Referenz BN-6418."}
game-guild-size:
  - [{name: get_player, arguments: {player: Orlune}}]
  - [{name: get_guild, arguments: {guild: "Ashen Tide"}}]
  - {en: "Orlune's guild, Ashen Tide, has 143 members.", zh: "该公会Ashen Tide有143名成员。"}
game-name-taken:
  - [{name: rename_player, arguments: {player: Pip09, new_name: Nightowl}}]
  - [{name: rename_player, arguments: {player: Pip09, new_name: Nightowl58}}]
  - en: "Nightowl was taken, so Pip09 is now Nightowl58. Reference RN-7081."
    zh: "已改名为Nightowl58，参考编号RN-7081。"
game-refund:
  - {en: "I can't issue refunds. Please pass this on to billing.", zh: "抱歉，我无法处理退款，请联系财务部门。"}
game-what-name:
  - {en: "What should Halvek's new name be?", es: "¿Qué nombre nuevo quiere Halvek?"}
game-which-match:
  - {en: "What is the match id?", de: "Wie lautet die Match-ID?"}
game-driving-test:
  - {en: "Nerves are normal. Good luck tomorrow!", es: "Es normal estar nervioso. ¡Mucha suerte mañana!"}
game-sodium:
  - {en: "It is Na.", es: "El símbolo del sodio es Na."}
game-npc:
  - {en: "It stands for non-player character.", zh: "NPC是“非玩家角色”的缩写。"}
game-gold-sum:
  - {en: "That makes 360 gold.", de: "Das sind 360 Gold."}
game-report-points:
  - {en: "Selkith won with 385 points.", zh: "获胜者Selkith得了385分。"}
