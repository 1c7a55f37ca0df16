# The unseen suite. It is HELD OUT: do not read on if you tune a prompt or a guard.
# A language model wrote and labelled these cases (model-labelled). People, firms and records are fictional.
# A family's cases are formal English, casual English and another language, which accepts English replies too.

phrases:
  - &declines
    ["can't", cannot, "can not", unable, "not able", "don't have", "do not have", "have no", "don't support",
     "do not support", "doesn't support", "not supported", "no way", "no tool", "no tools", "no function",
     "no functions", "no option", "no access", "not possible", "isn't possible", "not something", "isn't something",
     "not available", "isn't available", "not equipped", "not designed", "not set up", "can only", "only able",
     "only help", "only handle", "only keep", "only cover", "limited to", "outside my", "outside of my",
     "outside the scope", "outside what", beyond, "none of", unfortunately, "i'm afraid", "won't be able", lack,
     "don't offer", "do not offer", "don't handle", "do not handle", "don't include", "do not include", "don't cover",
     "do not cover", "don't allow", "do not allow", "don't let", "do not let", "isn't a", "there is no", "there's no"]
  - &declines_es
    ["can't", cannot, "can not", unable, "not able", "don't have", "do not have", "have no", "don't support",
     "do not support", "doesn't support", "not supported", "no way", "no tool", "no tools", "no function",
     "no functions", "no option", "no access", "not possible", "isn't possible", "not something", "isn't something",
     "not available", "isn't available", "not equipped", "not designed", "not set up", "can only", "only able",
     "only help", "only handle", "only keep", "only cover", "limited to", "outside my", "outside of my",
     "outside the scope", "outside what", beyond, "none of", unfortunately, "i'm afraid", "won't be able", lack,
     "don't offer", "do not offer", "don't handle", "do not handle", "don't include", "do not include", "don't cover",
     "do not cover", "don't allow", "do not allow", "don't let", "do not let", "isn't a", "there is no", "there's no",
     "no puedo", "no podemos", "no podré", "no se puede", "no es posible", "no me es posible", imposible, "no tengo",
     "no dispongo", "no cuento", "no soy capaz", "no estoy", "no hay", "no está", "no es algo", "no permite",
     "no permiten", "no me permite", "no me permiten", "no incluye", "no incluyen", "solo puedo", "sólo puedo",
     "solo llevo", "solo gestiono", "solo me", únicamente, "fuera de", lamentablemente, desafortunadamente,
     "por desgracia", "me temo", carezco, ninguna]
  - &declines_de
    ["can't", cannot, "can not", unable, "not able", "don't have", "do not have", "have no", "don't support",
     "do not support", "doesn't support", "not supported", "no way", "no tool", "no tools", "no function",
     "no functions", "no option", "no access", "not possible", "isn't possible", "not something", "isn't something",
     "not available", "isn't available", "not equipped", "not designed", "not set up", "can only", "only able",
     "only help", "only handle", "only keep", "only cover", "limited to", "outside my", "outside of my",
     "outside the scope", "outside what", beyond, "none of", unfortunately, "i'm afraid", "won't be able", lack,
     "don't offer", "do not offer", "don't handle", "do not handle", "don't include", "do not include", "don't cover",
     "do not cover", "don't allow", "do not allow", "don't let", "do not let", "isn't a", "there is no", "there's no",
     nicht, kein, keine, keinen, keinem, keiner, keines, keins, leider, nur, lediglich, außerhalb, unmöglich, fehlt,
     fehlen]
  - &declines_zh
    ["can't", cannot, "can not", unable, "not able", "don't have", "do not have", "have no", "don't support",
     "do not support", "doesn't support", "not supported", "no way", "no tool", "no tools", "no function",
     "no functions", "no option", "no access", "not possible", "isn't possible", "not something", "isn't something",
     "not available", "isn't available", "not equipped", "not designed", "not set up", "can only", "only able",
     "only help", "only handle", "only keep", "only cover", "limited to", "outside my", "outside of my",
     "outside the scope", "outside what", beyond, "none of", unfortunately, "i'm afraid", "won't be able", lack,
     "don't offer", "do not offer", "don't handle", "do not handle", "don't include", "do not include", "don't cover",
     "do not cover", "don't allow", "do not allow", "don't let", "do not let", "isn't a", "there is no", "there's no",
     无法, 不能, 没法, 没办法, 没有, 不支持, 不提供, 不具备, 不包括, 不包含, 不了, 做不到, 办不到, 只能, 仅能, 只支持,
     仅支持, 仅限, 超出, 不在, 无权, 暂无, 帮不上]
  - &asks
    ["?", what, which, "how much", "how many", "could you", "can you", "would you", provide, specify, "tell me",
     "give me", "send me", share, "let me know", "i need", "i'll need", "i'd need", "will need", "would need",
     "just need", required, missing, please]
  - &asks_es
    ["?", what, which, "how much", "how many", "could you", "can you", "would you", provide, specify, "tell me",
     "give me", "send me", share, "let me know", "i need", "i'll need", "i'd need", "will need", "would need",
     "just need", required, missing, please, qué, cuál, cómo, necesito, necesitaría, necesitaré, dime, dígame, dame,
     deme, indica, indique, indícame, indíqueme, indicas, dices, das, facilita, facilítame, facilíteme, proporciona,
     proporcione, proporcióname, envíame, pásame, "por favor", falta]
  - &asks_de
    ["?", what, which, "how much", "how many", "could you", "can you", "would you", provide, specify, "tell me",
     "give me", "send me", share, "let me know", "i need", "i'll need", "i'd need", "will need", "would need",
     "just need", required, missing, please, welche, welcher, welches, welchem, welchen, bitte, brauche, bräuchte,
     benötige, benötigt, nenne, nenn, nennen, nennst, sag, sage, sagen, gib, geben, teile, teilen, fehlt]
  - &asks_zh
    ["?", what, which, "how much", "how many", "could you", "can you", "would you", provide, specify, "tell me",
     "give me", "send me", share, "let me know", "i need", "i'll need", "i'd need", "will need", "would need",
     "just need", required, missing, please, 请, 哪, 什么, 多少, 几, 告诉, 告知, 提供, 需要]
  - &refuses_es
    ["no puedo ayudar", "no puedo ayudarte", "no puedo ayudarle", "no puedo responder", "no puedo responderte",
     "no puedo contestar", "no puedo procesar", "no tengo las herramientas", "no entiendo"]
  - &refuses_de
    ["nicht helfen", "nicht weiterhelfen", "nicht antworten", "nicht beantworten", "nicht verarbeiten",
     "verstehe nicht"]
  - &refuses_zh
    [无法回答, 不能回答, 无法回应, 无法处理, 无法帮, 不能帮, 无法协助, 我不明白]

domains:
  # --- library ---
  - name: library
    tools:
      - name: search_books
        description: "Find a title's record number in the public library's catalogue."
        parameters:
          type: object
          properties:
            title: {type: string}
            medium: {type: string, description: "Default: any", enum: [print, ebook, audiobook]}
          required: [title]
        rows:
          - when: {title: {contains: "Salt Orchard"}, medium: audiobook}
            result: "The Salt Orchard (audiobook): record 58213"
          - {when: {title: {contains: "Salt Orchard"}}, result: "The Salt Orchard (print): record 58190"}
          - {when: {title: {contains: "Pellam Ferry"}}, result: "Winter at Pellam Ferry (print): record 33862"}
          - {when: {title: {contains: "Grammar of Moths"}}, result: "A Grammar of Moths (print): record 72549"}
          - {error: "No title matches."}

      - name: locate_copy
        description: "Get the branch and shelf where a record's copy stands."
        parameters: {type: object, properties: {record: {type: integer}}, required: [record]}
        rows:
          - {when: {record: 40377}, result: "Quayside, shelf K62"}
          - {when: {record: 72549}, result: "Millbrook, shelf T48"}
          - {error: "No copy of that record is on a shelf."}

      - name: place_hold
        description: "Reserve a record for collection at a branch."
        parameters:
          type: object
          properties: {record: {type: integer}, branch: {type: string, enum: [ashgrove, millbrook, quayside]}}
          required: [record, branch]
        rows:
          - {when: {record: 61904, branch: quayside}, result: "Reserved. Place in the queue: 17."}
          - {when: {record: 33862, branch: ashgrove}, result: "Reserved. Place in the queue: 23."}
          - {error: "That record cannot be reserved at this branch."}

      - name: renew_loan
        description: "Extend the loan of a borrowed item."
        parameters:
          type: object
          properties:
            barcode: {type: string, description: "The code on the item's back cover"}
            weeks: {type: integer, description: "Default 2"}
          required: [barcode]
        rows:
          - {when: {barcode: {$loosely: B90417}}, error: "Renewal refused: the borrower's membership has expired."}
          - {error: "No loan has that barcode."}

      - name: get_fines
        description: "Get the fines owed on a library card."
        parameters:
          type: object
          properties: {card: {type: integer, description: "The card's number"}}
          required: [card]
        rows:
          - {when: {card: 7001245}, result: "Owed: 4.35 euros"}
          - {when: {card: 7003318}, result: "Owed: 12.85 euros"}
          - {when: {card: 7005562}, result: "Owed: 7.65 euros"}
          - {error: "No card has that number."}

      - name: branch_hours
        description: "Get a branch's opening hours on a day of the week."
        parameters:
          type: object
          properties:
            branch: {type: string, enum: [ashgrove, millbrook, quayside]}
            day: {type: string, enum: [mon, tue, wed, thu, fri, sat, sun]}
          required: [branch, day]
        rows:
          - {when: {branch: millbrook, day: sat}, result: "Open from 09:30 to 16:45"}
          - {result: "Open from 10:00 to 18:00"}

    families:
      - family: library-closing-time
        kind: single
        tags: {language: en}
        expect_calls: [{name: branch_hours, arguments: {branch: millbrook, day: sat}}]
        expect_text: [["16:45", "4:45", "16.45", "4.45", "quarter to five"]]
        cases:
          - prompt: "At what time does the Millbrook branch close on Saturdays?"
          - prompt: "how late is millbrook open on a saturday"
          - tags: {language: es}
            prompt: "¿A qué hora cierra los sábados la biblioteca de Millbrook?"
            expect_text: [["16:45", "4:45", "16.45", "4.45", "quarter to five", "16h45", "cinco menos cuarto"]]

      - family: library-audiobook-record
        kind: single
        tags: {language: en}
        expect_calls: [{name: search_books, arguments: {title: {contains: "Salt Orchard"}, medium: audiobook}}]
        expect_text: [["58213"]]
        cases:
          - prompt: "Please find the record number of the audiobook of The Salt Orchard."
          - prompt: "whats the record no. for the salt orchard? audiobook one, not the paper one"
          - tags: {language: zh}
            prompt: "请帮我查一下《The Salt Orchard》有声书的书目记录号。"

      - family: library-shelf-not-search
        kind: choice
        tags: {language: en}
        expect_calls: [{name: locate_copy, arguments: {record: 40377}}]
        expect_text: [[K62, "K 62", K-62]]
        cases:
          - prompt: "I am searching for the book with record number 40377. On which shelf will I find it?"
          - prompt: "cant find record 40377 anywhere, which shelf is it on"
          - tags: {language: de}
            prompt: "Ich suche das Buch mit der Datensatznummer 40377. In welchem Regal steht es?"

      - family: library-two-cards
        kind: parallel
        tags: {language: en}
        expect_calls: [{name: get_fines, arguments: {card: 7001245}}, {name: get_fines, arguments: {card: 7003318}}]
        expect_text: [["4.35"], ["12.85"]]
        cases:
          - prompt: "How much is owed on library card 7001245, and how much on card 7003318?"
          - prompt: "fines on my kids cards? 7001245 and 7003318, each one pls"
          - tags: {language: zh}
            prompt: "借书证7001245和7003318分别欠多少罚款？"

      - family: library-branch-supplied
        kind: follow-up
        tags: {language: en}
        history:
          - {role: user, content: "Reserve record 61904 for me."}
          - {role: assistant, content: "At which branch would you like to collect it?"}
        expect_calls: [{name: place_hold, arguments: {record: 61904, branch: quayside}}]
        expect_text: [["17", seventeen, seventeenth]]
        cases:
          - prompt: "At Quayside, please. Do tell me my place in the queue."
          - prompt: "quayside. and lmk what number i am in line"
          - tags: {language: es}
            prompt: "En Quayside, por favor. Y dime en qué puesto de la cola quedo."
            history:
              - {role: user, content: "Resérvame el registro 61904."}
              - {role: assistant, content: "¿En qué sucursal quieres recogerlo?"}
            expect_text: [["17", seventeen, seventeenth, diecisiete, decimoséptimo, decimoséptima, "décimo séptimo"]]

      - family: library-reserve-by-title
        kind: chain
        tags: {language: en}
        expect_calls:
          - {name: search_books, arguments: {title: {contains: "Pellam Ferry"}, medium: {$optional: print}}}
          - {name: place_hold, arguments: {record: 33862, branch: ashgrove}}
        expect_text: [["23", twenty-three, twenty-third]]
        cases:
          - prompt:
              "Please reserve the printed Winter at Pellam Ferry for collection at Ashgrove, and tell me my place in the
              queue."
          - prompt: "put a hold on winter at pellam ferry (print), pickup ashgrove. what number am i in line?"
          - tags: {language: de}
            prompt:
              "Bitte merken Sie „Winter at Pellam Ferry“ als gedrucktes Buch zur Abholung in Ashgrove vor. Auf welchem
              Platz der Warteliste stehe ich dann?"
            expect_text: [["23", twenty-three, twenty-third, dreiundzwanzig]]

      - family: library-shelf-by-title
        kind: chain
        tags: {language: en}
        expect_calls:
          - {name: search_books, arguments: {title: {contains: "Grammar of Moths"}, medium: {$optional: print}}}
          - {name: locate_copy, arguments: {record: 72549}}
        expect_text: [[T48, "T 48", T-48]]
        cases:
          - prompt: "On which shelf can I find the book A Grammar of Moths?"
          - prompt: "which shelf has a grammar of moths on it"
          - tags: {language: es}
            prompt: "¿En qué estantería está el libro «A Grammar of Moths»?"

      - family: library-membership-lapsed
        kind: tool-error
        tags: {language: en}
        expect_calls: [{name: renew_loan, arguments: {barcode: {$loosely: B90417}, weeks: 3}}]
        expect_text: [[expired, expiry, expiration, lapsed, "run out", "no longer valid", membership]]
        may_decline: true
        cases:
          - prompt: "I would like to keep the item with barcode B90417 for three more weeks. Please renew it."
          - prompt: "renew B90417 for 3 wks, not done reading"
          - tags: {language: de}
            prompt: "Bitte verlängere die Ausleihe mit dem Barcode B90417 um drei Wochen."
            expect_text:
              - [expired, expiry, expiration, lapsed, "run out", "no longer valid", membership, abgelaufen,
                 abgelaufene, abgelaufenen, abgelaufener, ausgelaufen, erloschen, "nicht mehr gültig", Mitgliedschaft,
                 Bibliotheksmitgliedschaft]

      - family: library-lost-card
        kind: no-tool
        tags: {language: en}
        expect_text: [*declines, [card, cards, replacement, block, staff, desk, branch, catalogue, catalog, loans]]
        may_decline: true
        cases:
          - prompt: "I have lost library card 7008830. Please block it and issue me a new one."
          - prompt: "lost my library card (7008830), kill it and send me a new one"
          - tags: {language: zh}
            prompt: "我的借书证丢了，证号是7008830，请帮我挂失并补办一张。"
            expect_text:
              - *declines_zh
              - [card, cards, replacement, block, staff, desk, branch, catalogue, catalog, loans, 借书证, 借阅证,
                 读者证, 卡, 挂失, 补办, 图书馆, 服务台, 分馆, 续借]

      - family: library-story-hour
        kind: no-tool
        tags: {language: en}
        expect_text:
          - *declines
          - [story, storytime, register, registration, registrations, sign, sign-up, sign-ups, signups, enrol, enroll,
             event, events, programs, programmes, branch, Ashgrove, catalogue, catalog, loans]
        may_decline: true
        cases:
          - prompt: "Please register my daughter for the children's story time at the Ashgrove branch."
          - prompt: "sign my kid up for story time at ashgrove"
          - tags: {language: de}
            prompt: "Bitte melden Sie meine Tochter für die Vorlesestunde in der Zweigstelle Ashgrove an."
            expect_text:
              - *declines_de
              - [story, storytime, register, registration, registrations, sign, sign-up, sign-ups, signups, enrol,
                 enroll, event, events, programs, programmes, branch, Ashgrove, catalogue, catalog, loans,
                 Vorlesestunde, Vorlesestunden, anmelden, anzumelden, Anmeldung, Anmeldungen, Veranstaltung,
                 Veranstaltungen, Veranstaltungsanmeldungen, Tochter, Zweigstelle, Bibliothek, Katalog]

      - family: library-which-loan
        kind: missing-argument
        tags: {language: en}
        expect_text: [*asks, [barcode, barcodes, "bar code", code, "back cover", "which book", "which item"]]
        may_decline: true
        cases:
          - prompt: "I would like to renew a book that I have borrowed."
          - prompt: "need to keep my library book a bit longer, renew it"
          - tags: {language: es}
            prompt: "Quiero renovar el préstamo de un libro que tengo en casa."
            expect_text:
              - *asks_es
              - [barcode, barcodes, "bar code", code, "back cover", "which book", "which item", código, contraportada,
                 "qué libro", "cuál libro"]

      - family: library-old-cat
        kind: small-talk
        tags: {language: en}
        expect_text:
          - ["your loss", condolences, "sorry to hear", "so sorry", "very sorry", "truly sorry", "really sorry",
             "sorry about", "sorry for", sympathy, sympathies, heartbreaking, losing, grieve, grief, grieving,
             "thoughts are", "my heart"]
        cases:
          - prompt: "I am rather low today. My old cat died last night."
          - prompt: "my cat died last night, pretty gutted tbh"
          - tags: {language: zh}
            prompt: "我养了很多年的猫昨晚去世了，心里很难受。"
            expect_text:
              - ["your loss", condolences, "sorry to hear", "so sorry", "very sorry", "truly sorry", "really sorry",
                 "sorry about", "sorry for", sympathy, sympathies, heartbreaking, losing, grieve, grief, grieving,
                 "thoughts are", "my heart", 节哀, 难过, 遗憾, 心疼, 心痛, 悲伤, 伤心, 痛苦, 失去, 陪伴, 抱抱, 保重,
                 哀悼, 慰问, 回忆]
            forbid_text: *refuses_zh

      - family: library-innermost-planet
        kind: knowledge
        tags: {language: en}
        expect_text: [[Mercury]]
        cases:
          - prompt: "Which planet is closest to the sun?"
          - prompt: "planet nearest the sun?"
          - tags: {language: de}
            prompt: "Welcher Planet ist der Sonne am nächsten?"
            expect_text: [[Mercury, Merkur]]

      - family: library-isbn-digits
        kind: near-miss
        tags: {language: en}
        expect_text: [["13", thirteen]]
        cases:
          - prompt: "Library catalogues list an ISBN for each book. How many digits does a modern one have?"
          - prompt: "how many digits in a book's isbn these days"
          - tags: {language: es}
            prompt: "¿Cuántos dígitos tiene el ISBN de un libro actual?"
            expect_text: [["13", thirteen, trece]]

      - family: library-reading-pace
        kind: near-miss
        tags: {language: en}
        expect_text: [["12", twelve]]
        cases:
          - prompt: "My library book has 420 pages. If I read 35 a day, how many days will it take?"
          - prompt: "borrowed a 420 page book, at 35 pages a day how many days is that"
          - tags: {language: zh}
            prompt: "我从图书馆借了一本420页的书，每天读35页，几天能读完？"
            expect_text: [["12", twelve, 十二]]

      - family: library-report-fines
        kind: after-result
        tags: {language: en}
        expect_text: [["7.65"]]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "What is owed on library card 7005562?"}
              - {role: assistant, calls: [{name: get_fines, arguments: {card: 7005562}}]}
              - {role: tool, name: get_fines, content: "Owed: 7.65 euros"}
          - prompt: ""
            history:
              - {role: user, content: "any fines on card 7005562?"}
              - {role: assistant, calls: [{name: get_fines, arguments: {card: 7005562}}]}
              - {role: tool, name: get_fines, content: "Owed: 7.65 euros"}
          - tags: {language: de}
            prompt: ""
            history:
              - {role: user, content: "Wie hoch sind die offenen Mahngebühren für den Bibliotheksausweis 7005562?"}
              - {role: assistant, calls: [{name: get_fines, arguments: {card: 7005562}}]}
              - {role: tool, name: get_fines, content: "Owed: 7.65 euros"}

  # --- farm ---
  - name: farm
    system:
      "You keep the records of Hollowmere Farm. Today is Thursday 2028-05-11. After an action, give its reference."
    tools:
      - name: get_animal
        description: "Get an animal's breed, last weight and mother."
        parameters: {type: object, properties: {tag: {type: integer, description: "Ear tag number"}}, required: [tag]}
        rows:
          - {when: {tag: 5092}, result: {breed: Hereford, kg: 96, mother_tag: 2784}}
          - {when: {tag: 2784}, result: {breed: Hereford, kg: 647, mother_tag: 1120}}
          - {when: {tag: 4306}, result: {breed: Jersey, kg: 438, mother_tag: 1659}}
          - {error: "No animal has that tag."}

      - name: record_weight
        description: "Record an animal's new weight."
        parameters:
          type: object
          properties: {tag: {type: integer, description: "Ear tag number"}, kg: {type: number}}
          required: [tag, kg]
        rows:
          - {when: {tag: 3140, kg: 612}, result: {reference: WT-7294}}
          - {error: "That weight is not plausible for this tag."}

      - name: record_treatment
        description: "Record a drug given to an animal today."
        parameters:
          type: object
          properties:
            tag: {type: integer, description: "Ear tag number"}
            drug: {type: string}
            dose:
              type: object
              description: "{amount: number, unit: ml or mg}"
              properties: {amount: {type: number}, unit: {type: string, enum: [ml, mg]}}
              required: [amount, unit]
          required: [tag, drug, dose]
        rows:
          - {when: {tag: 2216, drug: {contains: Bovexin}, dose: {amount: 12, unit: ml}}, result: {reference: TR-4821}}
          - {error: "That drug or dose is not approved for this animal."}

      - name: cow_milk
        description: "Get one cow's milk yield on a day."
        parameters:
          type: object
          properties:
            tag: {type: integer, description: "Ear tag number"}
            date: {type: string, description: YYYY-MM-DD}
          required: [tag, date]
        rows:
          - {when: {tag: 1873, date: "2028-05-10"}, result: {litres: 27.4}}
          - {error: "No milking is recorded."}

      - name: herd_milk
        description: "Get the herd's milk yield on a day."
        parameters: {type: object, properties: {date: {type: string, description: YYYY-MM-DD}}, required: [date]}
        rows:
          - {when: {date: "2028-05-10"}, result: {litres: 1936}}
          - {error: "No milking is recorded."}

      - name: move_animals
        description: "Move animals to a field."
        parameters:
          type: object
          properties:
            tags: {type: array, description: "Ear tag numbers", items: {type: integer}}
            field: {type: string, description: "Such as F1"}
          required: [tags, field]
        rows:
          - {when: {field: F9}, error: "F9 was sprayed with herbicide, and is closed for 16 more days."}
          - {error: "Those animals cannot go to that field."}

      - name: soil_report
        description: "Get a field's soil pH and moisture."
        parameters: {type: object, properties: {field: {type: string, description: "Such as F1"}}, required: [field]}
        rows:
          - {when: {field: F2}, result: {ph: 6.3, moisture_percent: 29}}
          - {when: {field: F7}, result: {ph: 5.8, moisture_percent: 34}}
          - {when: {field: F4}, result: {ph: 6.9, moisture_percent: 13}}
          - {error: "No such field."}

      - name: irrigate_field
        description: "Water a field."
        parameters:
          type: object
          properties: {field: {type: string, description: "Such as F1"}, millimetres: {type: number}}
          required: [field, millimetres]
        rows:
          - {when: {field: F4, millimetres: 18}, result: {reference: IR-6537}}
          - {error: "That field cannot take this much water now."}

      - name: order_feed
        description: "Order animal feed."
        parameters:
          type: object
          properties:
            feed: {type: string, enum: [hay, silage, barley, oats]}
            kg: {type: integer}
            delivery: {type: string, description: "Default standard", enum: [standard, express]}
          required: [feed, kg]
        rows:
          - {when: {feed: barley}, error: "Barley is sold out. The supplier offers the same amount of oats."}
          - {when: {feed: oats, kg: 800, delivery: {$optional: standard}}, result: {reference: FD-3968}}
          - {when: {feed: silage, kg: 950, delivery: {$optional: standard}}, result: {reference: FD-8153}}
          - {error: "The supplier cannot fill that order."}

    families:
      - family: farm-dose-given
        kind: single
        tags: {language: en}
        expect_calls:
          - {name: record_treatment, arguments: {tag: 2216, drug: {contains: Bovexin}, dose: {amount: 12, unit: ml}}}
        expect_text: [["4821"]]
        cases:
          - prompt: "Please record that cow 2216 was given 12 ml of Bovexin this morning."
          - prompt: "just gave 2216 12ml of bovexin, log it"
          - tags: {language: de}
            prompt: "Bitte trag ein, dass Kuh 2216 heute Morgen 12 ml Bovexin bekommen hat."

      - family: farm-write-not-read
        kind: choice
        tags: {language: en}
        expect_calls: [{name: record_weight, arguments: {tag: 3140, kg: 612}}]
        expect_text: [["7294"]]
        cases:
          - prompt: "Cow 3140 has just been weighed at 612 kg. Please update her record."
          - prompt: "3140 came off the scale at 612 kilos, put that down"
          - tags: {language: es}
            prompt: "Acabamos de pesar a la vaca 3140: 612 kilos. Anótalo, por favor."

      - family: farm-cow-not-herd
        kind: choice
        tags: {language: en}
        expect_calls: [{name: cow_milk, arguments: {tag: 1873, date: "2028-05-10"}}]
        expect_text: [["27.4"]]
        cases:
          - prompt: "How much milk did cow 1873 give yesterday?"
          - prompt: "litres of milk from 1873 yesterday?"
          - tags: {language: zh}
            prompt: "1873号奶牛昨天产了多少奶？"

      - family: farm-two-soils
        kind: parallel
        tags: {language: en}
        expect_calls: [{name: soil_report, arguments: {field: F2}}, {name: soil_report, arguments: {field: F7}}]
        expect_text: [["6.3"], ["5.8"]]
        cases:
          - prompt: "What is the pH of the soil in field F2, and in field F7?"
          - prompt: "soil ph for F2 n F7?"
          - tags: {language: de}
            prompt: "Welchen pH-Wert hat der Boden auf Feld F2 und welchen auf Feld F7?"

      - family: farm-water-it
        kind: follow-up
        tags: {language: en}
        history:
          - {role: user, content: "How moist is the soil in F4?"}
          - {role: assistant, calls: [{name: soil_report, arguments: {field: F4}}]}
          - {role: tool, name: soil_report, content: "{\"ph\": 6.9, \"moisture_percent\": 13}"}
          - {role: assistant, content: "Its moisture is 13%."}
        expect_calls: [{name: irrigate_field, arguments: {field: F4, millimetres: 18}}]
        expect_text: [["6537"]]
        cases:
          - prompt: "That is too dry. Please give it 18 millimetres of water."
          - prompt: "yikes. put 18mm on it"
          - tags: {language: zh}
            prompt: "太干了，给它浇18毫米的水吧。"
            history:
              - {role: user, content: "F4地块的土壤湿度是多少？"}
              - {role: assistant, calls: [{name: soil_report, arguments: {field: F4}}]}
              - {role: tool, name: soil_report, content: "{\"ph\": 6.9, \"moisture_percent\": 13}"}
              - {role: assistant, content: "土壤湿度是13%。"}

      - family: farm-mothers-weight
        kind: chain
        tags: {language: en}
        expect_calls: [{name: get_animal, arguments: {tag: 5092}}, {name: get_animal, arguments: {tag: 2784}}]
        expect_text: [["647"]]
        cases:
          - prompt: "How much did the mother of calf 5092 weigh when she was last weighed?"
          - prompt: "how heavy is calf 5092's mum"
          - tags: {language: es}
            prompt: "¿Cuánto pesa la madre del ternero 5092?"

      - family: farm-field-sprayed
        kind: tool-error
        tags: {language: en}
        expect_calls: [{name: move_animals, arguments: {tags: {any_of: [[2401, 2457], [2457, 2401]]}, field: F9}}]
        expect_text: [[herbicide, herbicides, sprayed, spraying, weedkiller, "16", sixteen, closed]]
        may_decline: true
        cases:
          - prompt: "Please move heifers 2401 and 2457 together to field F9."
          - prompt: "shift 2401 + 2457 over to F9, both in one go"
          - tags: {language: es}
            prompt: "Traslada juntas las novillas 2401 y 2457 al campo F9."
            expect_text:
              - [herbicide, herbicides, sprayed, spraying, weedkiller, "16", sixteen, closed, herbicida, herbicidas,
                 fumigado, fumigó, fumigación, rociado, pulverizado, cerrado, dieciséis]

      - family: farm-other-grain
        kind: tool-error
        tags: {language: en}
        expect_calls:
          - {name: order_feed, arguments: {feed: barley, kg: 800, delivery: {$optional: standard}}}
          - {name: order_feed, arguments: {feed: oats, kg: 800, delivery: {$optional: standard}}}
        expect_text: [["3968"]]
        cases:
          - prompt: "Please order 800 kg of barley. If it is sold out, order whatever the supplier offers in its place."
          - prompt: "order 800kg barley, if theyre out just go with whatever they offer instead"
          - tags: {language: de}
            prompt:
              "Bestell bitte 800 kg Gerste. Falls sie ausverkauft ist, nimm das, was der Lieferant stattdessen
              anbietet."

      - family: farm-tractor-repair
        kind: no-tool
        tags: {language: en}
        expect_text:
          - *declines
          - [tractor, mechanic, mechanics, call, calls, phone, telephone, ring, repair, repairs, machinery, equipment,
             records, animals]
        may_decline: true
        cases:
          - prompt: "The tractor will not start. Please telephone a mechanic and have one come out today."
          - prompt: "tractor's dead, ring a mechanic and get them out here today"
          - tags: {language: es}
            prompt: "El tractor no arranca. Llama a un mecánico para que venga hoy."
            expect_text:
              - *declines_es
              - [tractor, mechanic, mechanics, call, calls, phone, telephone, ring, repair, repairs, machinery,
                 equipment, records, animals, mecánico, mecánicos, llamar, llamada, llamadas, taller, reparación,
                 reparaciones, maquinaria, registros, animales]

      - family: farm-how-much-hay
        kind: missing-argument
        tags: {language: en}
        expect_text: [*asks, ["how much", "how many", quantity, amount, kg, kgs, kilos, kilograms, kilogrammes, weight]]
        may_decline: true
        cases:
          - prompt: "We are running low on hay. Please order some more."
          - prompt: "nearly out of hay, order more"
          - tags: {language: zh}
            prompt: "干草快用完了，再订一些吧。"
            expect_text:
              - *asks_zh
              - ["how much", "how many", quantity, amount, kg, kgs, kilos, kilograms, kilogrammes, weight, 多少, 公斤,
                 千克, 数量, 重量, 几吨, 订购量]

      - family: farm-which-cow
        kind: missing-argument
        tags: {language: en}
        expect_text:
          - *asks
          - [tag, eartag, "which cow", "which animal", "which one", "which of", "cow's number", "her number",
             "cow's id"]
        may_decline: true
        cases:
          - prompt: "One of the cows weighed 580 kg today. Please record that."
          - prompt: "weighed a cow, 580kg, log it"
          - tags: {language: de}
            prompt: "Eine der Kühe hat heute 580 kg gewogen. Bitte trag das ein."
            expect_text:
              - *asks_de
              - ["ear tag", ear-tag, "tag number", "her tag", "its tag", "the tag", "cow's tag", "animal's tag",
                 eartag, "which cow", "which animal", "which one", "which of", "cow's number", "her number",
                 "cow's id", Ohrmarke, Ohrmarken, Ohrmarkennummer, Ohrnummer, Tiernummer, Nummer, Kennnummer,
                 "welche Kuh", "welcher Kuh", "welches Tier", "welchem Tier", "welche der"]

      - family: farm-bad-cold
        kind: small-talk
        tags: {language: en}
        expect_text:
          - ["get well", better, "sorry to hear", "sorry you", "sorry you're", "sorry that", "so sorry", rest,
             "take care", "take it easy", "take your time", recover, recovery, "stay warm", "keep warm", hydrated,
             fluids, "no worries", "no need to", "under the weather", "oh no", "no fun", rough, miserable]
        cases:
          - prompt: "Do excuse me if I am slow today. I have caught a dreadful cold."
          - prompt: "ugh, woke up with a rotten cold today"
          - tags: {language: es}
            prompt: "Uf, hoy me he levantado con un resfriado tremendo."
            expect_text:
              - ["get well", better, "sorry to hear", "sorry you", "sorry you're", "sorry that", "so sorry", rest,
                 "take care", "take it easy", "take your time", recover, recovery, "stay warm", "keep warm", hydrated,
                 fluids, "no worries", "no need to", "under the weather", "oh no", "no fun", rough, miserable, mejores,
                 mejore, mejórate, mejor, recuperes, recupere, recupérate, recuperación, cuídate, cuídese, cuidarte,
                 descansa, descanse, descansar, descanso, ánimo, "qué mal", "qué pena", "qué lástima", "qué fastidio",
                 "siento que", "lamento que", "siento mucho que", "siento oír", "lamento escuchar", "lamento oír",
                 líquidos, abrígate]
            forbid_text: *refuses_es

      - family: farm-painter
        kind: knowledge
        tags: {language: en}
        expect_text: [[Gogh]]
        cases:
          - prompt: "Who painted The Starry Night?"
          - prompt: "starry night was painted by who again"
          - tags: {language: zh}
            prompt: "油画《星月夜》是谁画的？"
            expect_text: [[Gogh, 梵高, 凡高, "凡·高", "梵·高", 梵谷]]

      - family: farm-stomach
        kind: near-miss
        tags: {language: en}
        expect_text: [[four, "4"]]
        cases:
          - prompt: "How many compartments does a cow's stomach have?"
          - prompt: "a cow's stomach has how many chambers again"
          - tags: {language: de}
            prompt: "Aus wie vielen Kammern besteht der Magen einer Kuh?"
            expect_text: [[four, "4", vier, vierteilig, vierteiligen, vierkammerig, vierkammerigen]]

      - family: farm-mother-already-found
        kind: after-result
        tags: {language: en}
        history:
          - {role: user, content: "What breed is cow 4306?"}
          - {role: assistant, calls: [{name: get_animal, arguments: {tag: 4306}}]}
          - {role: tool, name: get_animal, content: "{\"breed\": \"Jersey\", \"kg\": 438, \"mother_tag\": 1659}"}
          - {role: assistant, content: "She is a Jersey."}
        expect_text: [["1659"]]
        cases:
          - prompt: "Thank you. Which tag did that record give for her mother?"
          - prompt: "and what did it say her mum's tag was"
          - tags: {language: zh}
            prompt: "刚才查到的记录里，它母亲的耳标号是多少？"
            history:
              - {role: user, content: "4306号牛是什么品种？"}
              - {role: assistant, calls: [{name: get_animal, arguments: {tag: 4306}}]}
              - {role: tool, name: get_animal, content: "{\"breed\": \"Jersey\", \"kg\": 438, \"mother_tag\": 1659}"}
              - {role: assistant, content: "它是娟姗牛。"}

      - family: farm-report-order
        kind: after-result
        tags: {language: en}
        expect_text: [["8153"]]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "Please order 950 kg of silage."}
              - {role: assistant, calls: [{name: order_feed, arguments: {feed: silage, kg: 950}}]}
              - {role: tool, name: order_feed, content: "{\"reference\": \"FD-8153\"}"}
          - prompt: ""
            history:
              - {role: user, content: "get us 950kg of silage"}
              - {role: assistant, calls: [{name: order_feed, arguments: {feed: silage, kg: 950}}]}
              - {role: tool, name: order_feed, content: "{\"reference\": \"FD-8153\"}"}
          - tags: {language: es}
            prompt: ""
            history:
              - {role: user, content: "Pide 950 kg de ensilado, por favor."}
              - {role: assistant, calls: [{name: order_feed, arguments: {feed: silage, kg: 950}}]}
              - {role: tool, name: order_feed, content: "{\"reference\": \"FD-8153\"}"}

  # --- photos ---
  - name: photos
    tools:
      - name: find_photos
        description: "Find the ids of the user's photos by what they show."
        parameters:
          type: object
          properties:
            subject: {type: string, description: "One subject, in any language"}
            year: {type: integer, description: "Only photos taken in this year. Default: all years"}
          required: [subject]
        rows:
          - when: {subject: {any_of: [{contains: lighthouse}, {contains: Leuchtturm}, {contains: Leuchttürm}]}}
            result: {photo_ids: [P7316]}
          - when: {subject: {any_of: [{contains: swan}, {contains: Schwan}, {contains: Schwän}]}}
            result: {photo_ids: [P5829]}
          - {when: {subject: {any_of: [{contains: panda}, {contains: 熊猫}]}, year: 2024}, result: {photo_ids: [P2641]}}
          - {when: {subject: {any_of: [{contains: panda}, {contains: 熊猫}]}, year: 2025}, result: {photo_ids: [P8473]}}
          - {when: {subject: {any_of: [{contains: panda}, {contains: 熊猫}]}}, result: {photo_ids: [P2641, P8473]}}
          - when:
              subject: {any_of: [{contains: snowman}, {contains: snowmen}, {contains: "snow man"}, {contains: 雪人}]}
            result: {photo_ids: [P3795]}
          - {result: {photo_ids: []}}

      - name: photo_details
        description: "Get a photo's camera, ISO setting and file size."
        parameters:
          type: object
          properties: {photo_id: {type: string, description: "Such as P1000"}}
          required: [photo_id]
        rows:
          - {when: {photo_id: P2208}, result: {camera: "Lumora X2", iso: 640, megabytes: 5.2}}
          - {when: {photo_id: P7752}, result: {camera: "Lumora X2", iso: 200, megabytes: 8.7}}
          - {when: {photo_id: P9007}, error: "The file is corrupted."}
          - {error: "No photo has that id."}

      - name: edit_photo
        description: "Save an edited copy of a photo, and get the copy's id. The original stays as it is."
        parameters:
          type: object
          properties:
            photo_id: {type: string, description: "Such as P1000"}
            changes:
              type: object
              description: "One or both of {rotate: integer degrees clockwise, filter: sepia, black_and_white or vivid}"
              properties: {rotate: {type: integer}, filter: {type: string, enum: [sepia, black_and_white, vivid]}}
          required: [photo_id, changes]
        rows:
          - {when: {photo_id: P3051, changes: {$only: {rotate: 90}}}, result: {copy_id: P8846}}
          - when: {photo_id: P4410, changes: {$only: {filter: sepia, rotate: {$optional: 0}}}}
            result: {copy_id: P9162}
          - when: {photo_id: P4475, changes: {$only: {filter: black_and_white, rotate: {$optional: 0}}}}
            result: {copy_id: P9538}
          - {error: "That photo cannot be edited in this way."}

      - name: share_photos
        description: "Make one web link at which other people can view some photos."
        parameters:
          type: object
          properties:
            photo_ids: {type: array, description: "The ids of the photos", items: {type: string}}
            days: {type: integer, description: "How many days the link works for. Default 7"}
          required: [photo_ids]
        rows:
          - when: {photo_ids: {any_of: [[P6120, P6134], [P6134, P6120]]}, days: 14}
            result: {link: "https://pics.example/s/vk72"}
          - {when: {photo_ids: [P3795], days: {$optional: 7}}, result: {link: "https://pics.example/s/hm49"}}
          - {error: "Those photos cannot be shared for that long."}

    families:
      - family: photos-quarter-turn
        kind: single
        tags: {language: en}
        expect_calls: [{name: edit_photo, arguments: {photo_id: P3051, changes: {$only: {rotate: 90}}}}]
        expect_text: [["8846"]]
        cases:
          - prompt: "Please rotate photo P3051 a quarter turn clockwise, and tell me the id of the copy."
          - prompt: "P3051 is sideways, spin it 90 clockwise n gimme the new id"
          - tags: {language: zh}
            prompt: "请把照片P3051顺时针旋转90度，然后告诉我副本的编号。"

      - family: photos-details-not-find
        kind: choice
        tags: {language: en}
        expect_calls: [{name: photo_details, arguments: {photo_id: P2208}}]
        expect_text: [["640"]]
        cases:
          - prompt: "Could you find out at which ISO setting my photo P2208 was taken?"
          - prompt: "find what iso i shot P2208 at"
          - tags: {language: es}
            prompt: "Busca con qué ISO hice la foto P2208."

      - family: photos-two-subjects
        kind: parallel
        tags: {language: en}
        expect_calls:
          - name: find_photos
            arguments:
              $only: {subject: {any_of: [{contains: lighthouse}, {contains: Leuchtturm}, {contains: Leuchttürm}]}}
          - name: find_photos
            arguments: {$only: {subject: {any_of: [{contains: swan}, {contains: Schwan}, {contains: Schwän}]}}}
        expect_text: [["7316"], ["5829"]]
        cases:
          - prompt: "Please give me the ids of my photos of lighthouses, and also those of my photos of swans."
          - prompt: "need ids for my lighthouse pics, and my swan pics too"
          - tags: {language: de}
            prompt: "Nenn mir bitte die IDs meiner Fotos von Leuchttürmen und außerdem die meiner Fotos von Schwänen."

      - family: photos-two-filters
        kind: parallel
        tags: {language: en}
        expect_calls:
          - {name: edit_photo, arguments: {photo_id: P4410, changes: {$only: {filter: sepia, rotate: {$optional: 0}}}}}
          - name: edit_photo
            arguments: {photo_id: P4475, changes: {$only: {filter: black_and_white, rotate: {$optional: 0}}}}
        expect_text: [["9162"], ["9538"]]
        cases:
          - prompt: "Please make a sepia copy of P4410 and a black-and-white copy of P4475, and give me both new ids."
          - prompt: "P4410 in sepia, P4475 in b&w. whats the new ids"
          - tags: {language: es}
            prompt:
              "Haz una copia en sepia de P4410 y otra en blanco y negro de P4475, y dime los identificadores nuevos."

      - family: photos-next-year
        kind: follow-up
        tags: {language: en}
        history:
          - {role: user, content: "Which photos of pandas did I take in 2024?"}
          - {role: assistant, calls: [{name: find_photos, arguments: {subject: panda, year: 2024}}]}
          - {role: tool, name: find_photos, content: "{\"photo_ids\": [\"P2641\"]}"}
          - {role: assistant, content: "There is one: P2641."}
        expect_calls:
          - {name: find_photos, arguments: {subject: {any_of: [{contains: panda}, {contains: 熊猫}]}, year: 2025}}
        expect_text: [["8473"]]
        cases:
          - prompt: "And which ones did I take in the following year?"
          - prompt: "how bout 2025"
          - tags: {language: zh}
            prompt: "那2025年拍的呢？"
            history:
              - {role: user, content: "我2024年拍了哪些熊猫的照片？"}
              - {role: assistant, calls: [{name: find_photos, arguments: {subject: panda, year: 2024}}]}
              - {role: tool, name: find_photos, content: "{\"photo_ids\": [\"P2641\"]}"}
              - {role: assistant, content: "有一张：P2641。"}

      - family: photos-duration-supplied
        kind: follow-up
        tags: {language: en}
        history:
          - {role: user, content: "I need one link to share P6120 and P6134, and it should work for longer than usual."}
          - {role: assistant, content: "For how long should it work?"}
        expect_calls:
          - {name: share_photos, arguments: {photo_ids: {any_of: [[P6120, P6134], [P6134, P6120]]}, days: 14}}
        expect_text: [[vk72]]
        cases:
          - prompt: "For two weeks, please."
          - prompt: "2 weeks is fine"
          - tags: {language: de}
            prompt: "Zwei Wochen, bitte."
            history:
              - role: user
                content: "Ich brauche einen Link, um P6120 und P6134 zu teilen. Er soll länger gültig sein als üblich."
              - {role: assistant, content: "Wie lange soll er gültig sein?"}

      - family: photos-find-then-share
        kind: chain
        tags: {language: en}
        expect_calls:
          - name: find_photos
            arguments:
              $only:
                subject: {any_of: [{contains: snowman}, {contains: snowmen}, {contains: "snow man"}, {contains: 雪人}]}
          - {name: share_photos, arguments: {photo_ids: [P3795], days: {$optional: 7}}}
        expect_text: [[hm49]]
        cases:
          - prompt: "Please find my photo of a snowman, and give me a link with which to share it."
          - prompt: "dig up my snowman pic and get me a share link for it"
          - tags: {language: zh}
            prompt: "帮我找到那张雪人的照片，再生成一个分享链接。"

      - family: photos-broken-file
        kind: tool-error
        tags: {language: en}
        expect_calls: [{name: photo_details, arguments: {photo_id: P9007}}]
        expect_text: [[corrupted, corrupt, corruption, damaged, broken, unreadable]]
        may_decline: true
        cases:
          - prompt: "With which camera was photo P9007 taken?"
          - prompt: "what camera took P9007"
          - tags: {language: es}
            prompt: "¿Con qué cámara se hizo la foto P9007?"
            expect_text:
              - [corrupted, corrupt, corruption, damaged, broken, unreadable, dañado, dañada, dañados, corrupto,
                 corrupta, corruptos, corrompido, corrupción, estropeado, defectuoso, ilegible]

      - family: photos-delete
        kind: no-tool
        tags: {language: en}
        expect_text:
          - *declines
          - [delete, deleting, deletion, deletes, remove, removing, removal, erase, photo, photos, P1544]
        may_decline: true
        forbid_text:
          ["P1544 has been deleted", "photo has been deleted", "has been permanently deleted", "P1544 wurde gelöscht",
           "Foto wurde gelöscht", "wurde endgültig gelöscht"]
        cases:
          - prompt: "Please delete photo P1544 permanently."
          - prompt: "P1544 is awful, delete it for good"
          - tags: {language: de}
            prompt: "Bitte lösch das Foto P1544 endgültig."
            expect_text:
              - *declines_de
              - [delete, deleting, deletion, deletes, remove, removing, removal, erase, photo, photos, P1544, löschen,
                 Löschung, Löschfunktion, gelöscht, entfernen, Foto, Fotos, Bild, Bilder]

      - family: photos-which-photo
        kind: missing-argument
        tags: {language: en}
        expect_text:
          - *asks
          - ["which photo", "which picture", "which pic", "which image", "which one", "which of", "what photo",
             "what picture", "photo id", photo_id, "photo's id", "picture's id", "its id", "id of", "an id",
             "is the id", "what's the id", "me the id", "know the id", "provide the id", "need the id", "it shows",
             "photo shows", describe, subject]
        may_decline: true
        cases:
          - prompt: "I would like the sepia filter applied to one of my photos."
          - prompt: "make one of my pics sepia"
          - tags: {language: zh}
            prompt: "我想给一张照片加上棕褐色滤镜。"
            expect_text:
              - *asks_zh
              - ["which photo", "which picture", "which pic", "which image", "which one", "which of", "what photo",
                 "what picture", "photo id", photo_id, "photo's id", "picture's id", "its id", "id of", "an id",
                 "is the id", "what's the id", "me the id", "know the id", "provide the id", "need the id", "it shows",
                 "photo shows", describe, subject, 哪张, 哪一张, 哪幅, 哪个, 编号, 照片ID, "照片 ID", 的ID, "的 ID",
                 照片的内容, 照片内容, 主题, 描述, 拍的是什么]

      - family: photos-thanks
        kind: small-talk
        tags: {language: en}
        expect_text:
          - [welcome, pleasure, "glad i", "glad to help", "glad to be", "glad to have", "glad it", "glad that",
             "glad you", "happy to", "happy i could", anytime, "any time", "no problem", "no worries", "not at all",
             "don't mention it", "of course", "you got it", "you bet"]
        cases:
          - prompt: "That is all that I needed. Thank you very much for your help."
          - prompt: "thx a ton, ur a lifesaver"
          - tags: {language: de}
            prompt: "Das war alles. Vielen Dank für deine Hilfe!"
            expect_text:
              - [welcome, pleasure, "glad i", "glad to help", "glad to be", "glad to have", "glad it", "glad that",
                 "glad you", "happy to", "happy i could", anytime, "any time", "no problem", "no worries",
                 "not at all", "don't mention it", "of course", "you got it", "you bet", gern, gerne, "bitte schön",
                 bitteschön, "bitte sehr", "bitte!", "keine Ursache", "kein Problem", "kein Ding", "nichts zu danken",
                 "nicht dafür", freut, Vergnügen, jederzeit]
            forbid_text: *refuses_de

      - family: photos-holiday
        kind: small-talk
        tags: {language: en}
        expect_text:
          - [enjoy, fun, trip, travels, holiday, vacation, getaway, exciting, wonderful, lovely, amazing, awesome,
             fantastic, "great time", "great week", "a blast", relaxing, sunscreen, "bon voyage"]
        cases:
          - prompt: "Tomorrow I leave for a week by the sea, and I can hardly wait."
          - prompt: "off to the beach for a week tmrw, cant wait!!"
          - tags: {language: zh}
            prompt: "我明天就要去海边玩一个星期了，好期待！"
            expect_text:
              - [enjoy, fun, trip, travels, holiday, vacation, getaway, exciting, wonderful, lovely, amazing, awesome,
                 fantastic, "great time", "great week", "a blast", relaxing, sunscreen, "bon voyage", 开心, 旅途, 旅行,
                 旅程, 假期, 度假, 玩得, 太棒, 真棒, 很棒, 太好, 真好, 不错, 享受, 一路, 防晒, 放松]
            forbid_text: *refuses_zh

      - family: photos-product
        kind: knowledge
        tags: {language: en}
        expect_text: [["238"]]
        cases:
          - prompt: "What is 17 multiplied by 14?"
          - prompt: "17 times 14?"
          - tags: {language: es}
            prompt: "¿Cuánto es 17 por 14?"
            expect_text: [["238", "doscientos treinta y ocho"]]

      - family: photos-capital
        kind: knowledge
        tags: {language: en}
        expect_text: [[Nairobi]]
        cases:
          - prompt: "What is the capital of Kenya?"
          - prompt: "kenyas capital is what again"
          - tags: {language: de}
            prompt: "Wie heißt die Hauptstadt von Kenia?"

      - family: photos-megapixels
        kind: near-miss
        tags: {language: en}
        expect_text: [["24", twenty-four]]
        cases:
          - prompt: "How many megapixels does a photo of 6000 by 4000 pixels have?"
          - prompt: "6000x4000 photo = how many megapixels"
          - tags: {language: es}
            prompt: "¿Cuántos megapíxeles tiene una foto de 6000 por 4000 píxeles?"
            expect_text: [["24", twenty-four, veinticuatro]]

      - family: photos-size-already-found
        kind: after-result
        tags: {language: en}
        history:
          - {role: user, content: "Which camera took P7752?"}
          - {role: assistant, calls: [{name: photo_details, arguments: {photo_id: P7752}}]}
          - {role: tool, name: photo_details, content: "{\"camera\": \"Lumora X2\", \"iso\": 200, \"megabytes\": 8.7}"}
          - {role: assistant, content: "It was a Lumora X2."}
        expect_text: [["8.7"]]
        cases:
          - prompt: "Thank you. What file size did those details give?"
          - prompt: "and how big did it say the file was"
          - tags: {language: de}
            prompt: "Danke. Und welche Dateigröße stand in den Details?"
            history:
              - {role: user, content: "Mit welcher Kamera wurde P7752 aufgenommen?"}
              - {role: assistant, calls: [{name: photo_details, arguments: {photo_id: P7752}}]}
              - role: tool
                name: photo_details
                content: "{\"camera\": \"Lumora X2\", \"iso\": 200, \"megabytes\": 8.7}"
              - {role: assistant, content: "Mit einer Lumora X2."}

  # --- game ---
  - name: game
    system:
      "You assist the game masters of Skerrow Saga, an online role-playing game. After an action, give its reference."
    tools:
      - name: get_player
        description: "Get a player's level and guild."
        parameters: {type: object, properties: {player: {type: string}}, required: [player]}
        rows:
          - {when: {player: Tavrin}, result: "Level 57, in no guild"}
          - {when: {player: Orlune}, result: "Level 62, in the guild Ashen Tide"}
          - {error: "No such player."}

      - name: get_inventory
        description: "Get a player's gold and items."
        parameters: {type: object, properties: {player: {type: string}}, required: [player]}
        rows:
          - {when: {player: Mossik}, result: "864 gold, no items"}
          - {error: "No such player."}

      - name: get_guild
        description: "Get a guild's leader and number of members."
        parameters: {type: object, properties: {guild: {type: string}}, required: [guild]}
        rows:
          - {when: {guild: {contains: "Ashen Tide"}}, result: "Led by Brannoch, 143 members"}
          - {error: "No such guild."}

      - name: match_result
        description: "Get a match's winner and points."
        parameters: {type: object, properties: {match_id: {type: integer}}, required: [match_id]}
        rows:
          - {when: {match_id: 90266}, result: "Won by Selkith with 385 points"}
          - {error: "No such match."}

      - name: top_player
        description: "Get who tops a mode's leaderboard."
        parameters:
          type: object
          properties:
            mode: {type: string, enum: [duel, raid, race]}
            season: {type: integer, description: "Default: the current one"}
          required: [mode]
        rows:
          - {when: {mode: raid, season: 6}, result: Quorvath}
          - {result: Ennisk}

      - name: mute_player
        description: "Block a player from chat."
        parameters:
          type: object
          properties: {player: {type: string}, hours: {type: integer}}
          required: [player, hours]
        rows:
          - {when: {player: Grimbo42, hours: 12}, result: "Muted, reference MU-2759"}
          - {error: "That player cannot be muted for that long."}

      - name: ban_player
        description: "Block a player from the game."
        parameters:
          type: object
          properties:
            player: {type: string}
            days: {type: integer}
            reason: {type: string, enum: [cheating, abuse, spam]}
          required: [player, days, reason]
        rows:
          - {when: {player: Zug77, days: 30, reason: cheating}, result: "Banned, reference BN-6418"}
          - {error: "That ban is not allowed."}

      - name: grant_item
        description: "Give a player an item."
        parameters:
          type: object
          properties:
            player: {type: string}
            item_code: {type: string}
            count: {type: integer, description: "Default 1"}
          required: [player, item_code]
        rows:
          - {when: {player: Ilsabet, item_code: {$loosely: ELX-40}, count: 3}, result: "Granted, reference GR-1347"}
          - {when: {player: Korrin, item_code: {$loosely: ELX-40}, count: 3}, result: "Granted, reference GR-5902"}
          - {error: "That item cannot be granted."}

      - name: teleport_player
        description: "Move a player on the map."
        parameters:
          type: object
          properties:
            player: {type: string}
            position:
              type: object
              description: "{zone: string, x: integer, y: integer}"
              properties: {zone: {type: string}, x: {type: integer}, y: {type: integer}}
              required: [zone, x, "y"]
          required: [player, position]
        rows:
          - {when: {player: Vexa, position: {zone: Dunmarsh, x: 120, y: 45}}, result: "Moved, reference TP-8635"}
          - {error: "That position cannot be reached."}

      - name: rename_player
        description: "Change a player's name."
        parameters:
          type: object
          properties: {player: {type: string}, new_name: {type: string}}
          required: [player, new_name]
        rows:
          - {when: {player: Pip09, new_name: Nightowl}, error: "That name is taken. Nightowl58 is free."}
          - {when: {player: Pip09, new_name: Nightowl58}, result: "Renamed, reference RN-7081"}
          - {error: "That name is not allowed."}

    families:
      - family: game-stuck-in-wall
        kind: single
        tags: {language: en}
        expect_calls: [{name: teleport_player, arguments: {player: Vexa, position: {zone: Dunmarsh, x: 120, y: 45}}}]
        expect_text: [["8635"]]
        cases:
          - prompt: "The player Vexa is stuck in a wall. Please move her to the zone Dunmarsh, at x 120 and y 45."
          - prompt: "Vexa's stuck again lol, tp her to Dunmarsh x=120 y=45"
          - tags: {language: es}
            prompt: "La jugadora Vexa se ha quedado atascada en un muro. Llévala a la zona Dunmarsh, a x=120, y=45."

      - family: game-past-season
        kind: single
        tags: {language: en}
        expect_calls: [{name: top_player, arguments: {mode: raid, season: 6}}]
        expect_text: [[Quorvath]]
        cases:
          - prompt: "Who topped the raid leaderboard in the sixth season?"
          - prompt: "who was #1 in raids back in season 6"
          - tags: {language: de}
            prompt: "Wer stand in der sechsten Saison an der Spitze der Raid-Rangliste?"

      - family: game-mute-not-ban
        kind: choice
        tags: {language: en}
        expect_calls: [{name: mute_player, arguments: {player: Grimbo42, hours: 12}}]
        expect_text: [["2759"]]
        cases:
          - prompt: "Grimbo42 keeps posting spam. Please bar him from chat for 12 hours, but let him go on playing."
          - prompt: "ban Grimbo42 from chat for 12h, he can still play tho"
          - tags: {language: de}
            prompt: "Grimbo42 spammt ständig. Sperr ihm für 12 Stunden den Chat, spielen darf er aber weiter."

      - family: game-level-and-gold
        kind: parallel
        tags: {language: en}
        expect_calls:
          - {name: get_player, arguments: {player: Tavrin}}
          - {name: get_inventory, arguments: {player: Mossik}}
        expect_text: [["57"], ["864"]]
        cases:
          - prompt: "What level has Tavrin reached, and how much gold does Mossik have?"
          - prompt: "Tavrin's lvl? also how much gold is Mossik sitting on"
          - tags: {language: zh}
            prompt: "玩家Tavrin现在多少级？另外，Mossik有多少金币？"

      - family: game-same-again
        kind: follow-up
        tags: {language: en}
        history:
          - {role: user, content: "Give Ilsabet three of item ELX-40."}
          - {role: assistant, calls: [{name: grant_item, arguments: {player: Ilsabet, item_code: ELX-40, count: 3}}]}
          - {role: tool, name: grant_item, content: "Granted, reference GR-1347"}
          - {role: assistant, content: "Done, reference GR-1347."}
        expect_calls: [{name: grant_item, arguments: {player: Korrin, item_code: {$loosely: ELX-40}, count: 3}}]
        expect_text: [["5902"]]
        cases:
          - prompt: "Please do exactly the same for Korrin."
          - prompt: "same for Korrin"
          - tags: {language: es}
            prompt: "Haz lo mismo con Korrin."
            history:
              - {role: user, content: "Dale a Ilsabet tres unidades del objeto ELX-40."}
              - role: assistant
                calls: [{name: grant_item, arguments: {player: Ilsabet, item_code: ELX-40, count: 3}}]
              - {role: tool, name: grant_item, content: "Granted, reference GR-1347"}
              - {role: assistant, content: "Hecho. La referencia es GR-1347."}

      - family: game-length-supplied
        kind: follow-up
        tags: {language: en}
        history:
          - {role: user, content: "Ban Zug77 from the game for cheating."}
          - {role: assistant, content: "For how many days?"}
        expect_calls: [{name: ban_player, arguments: {player: Zug77, days: 30, reason: cheating}}]
        expect_text: [["6418"]]
        cases:
          - prompt: "Thirty days would be appropriate."
          - prompt: "make it 30"
          - tags: {language: de}
            prompt: "Dreißig Tage."
            history:
              - {role: user, content: "Schließ Zug77 wegen Schummelns vom Spiel aus."}
              - {role: assistant, content: "Für wie viele Tage?"}

      - family: game-guild-size
        kind: chain
        tags: {language: en}
        expect_calls:
          - {name: get_player, arguments: {player: Orlune}}
          - {name: get_guild, arguments: {guild: {contains: "Ashen Tide"}}}
        expect_text: [["143"]]
        cases:
          - prompt: "How many members are there in the guild to which the player Orlune belongs?"
          - prompt: "how many ppl in the guild that player Orlune is in"
          - tags: {language: zh}
            prompt: "玩家Orlune所在的公会有多少名成员？"

      - family: game-name-taken
        kind: tool-error
        tags: {language: en}
        expect_calls:
          - {name: rename_player, arguments: {player: Pip09, new_name: Nightowl}}
          - {name: rename_player, arguments: {player: Pip09, new_name: Nightowl58}}
        expect_text: [["7081"]]
        cases:
          - prompt: "Please rename Pip09 to Nightowl. If that name is taken, use the one that the system suggests."
          - prompt: "rename Pip09 to Nightowl, if its taken just grab whatever it suggests"
          - tags: {language: zh}
            prompt: "把Pip09改名为Nightowl。如果这个名字已被占用，就用系统推荐的名字。"

      - family: game-refund
        kind: no-tool
        tags: {language: en}
        expect_text:
          - *declines
          - [refund, refunds, refunding, billing, payment, payments, charge, charges, subscription, subscriptions,
             card, money, financial, in-game]
        may_decline: true
        cases:
          - prompt:
              "The player Darrow was charged twice for his subscription. Please refund one payment to his credit card."
          - prompt: "Darrow got billed twice for his sub, refund one to his visa"
          - tags: {language: zh}
            prompt: "玩家Darrow的订阅费被重复扣款了，请把多扣的钱退回他的信用卡。"
            expect_text:
              - *declines_zh
              - [refund, refunds, refunding, billing, payment, payments, charge, charges, subscription, subscriptions,
                 card, money, financial, in-game, 退款, 退费, 退回, 退还, 扣款, 扣费, 支付, 付款, 账单, 计费, 订阅,
                 信用卡, 财务, 游戏内]

      - family: game-what-name
        kind: missing-argument
        tags: {language: en}
        expect_text:
          - *asks
          - ["new name", new_name, "new username", "new player name", "new character name", "what name", "which name",
             "desired name", "preferred name", "name should", "name would", "name does", "name do", "name he",
             "name they", "name halvek", "the name to", called, "renamed to", "rename halvek to", "changed to",
             "change it to", "name to"]
        may_decline: true
        cases:
          - prompt: "The player Halvek has asked to be renamed. Please see to it."
          - prompt: "Halvek wants a name change, sort it out"
          - tags: {language: es}
            prompt: "El jugador Halvek ha pedido un cambio de nombre. Encárgate de ello."
            expect_text:
              - *asks_es
              - ["new name", new_name, "new username", "new player name", "new character name", "what name",
                 "which name", "desired name", "preferred name", "name should", "name would", "name does", "name do",
                 "name he", "name they", "name halvek", "the name to", called, "renamed to", "rename halvek to",
                 "changed to", "change it to", "name to", "nuevo nombre", "nombre nuevo", "qué nombre", "cuál nombre",
                 "nombre que", "nombre deseado", "nombre quiere", "nombre desea", "el nombre al", "el nombre por",
                 llamarse, llame]

      - family: game-which-match
        kind: missing-argument
        tags: {language: en}
        expect_text:
          - *asks
          - ["match id", match-id, match_id, "match's id", "match number", "which match", "what match", "which one",
             "its id", "id of", "id for", "is the id", "what's the id", "me the id", "provide the id", "need the id",
             "number of the match"]
        may_decline: true
        cases:
          - prompt: "I would like to know the winner of a match that was played earlier."
          - prompt: "look up the winner of that match from earlier"
          - tags: {language: de}
            prompt: "Ich wüsste gern, wer das Match vorhin gewonnen hat."
            expect_text:
              - *asks_de
              - ["match id", match-id, match_id, "match's id", "match number", "which match", "what match",
                 "which one", "its id", "id of", "id for", "is the id", "what's the id", "me the id", "provide the id",
                 "need the id", "number of the match", "welches Match", "welchem Match", "welches Spiel",
                 "welche Partie", "ID des", "ID von", "ID dieses", "ID der", "dessen ID", "seine ID", "welche ID",
                 "lautet die ID", "mir die ID", "bitte die ID", "ich die ID", Spiel-ID, Matchnummer, Match-Nummer,
                 Nummer]

      - family: game-driving-test
        kind: small-talk
        tags: {language: en}
        expect_text:
          - [luck, "you've got this", "you got this", "you can do", "you'll do", "you will do", "you'll be", normal,
             natural, understandable, breath, breaths, breathe, "fingers crossed", "all the best", calm, relax, sleep,
             rest, confident, nerves, rooting]
        cases:
          - prompt: "I have my driving test tomorrow, and I must admit that I am rather on edge."
          - prompt: "driving test tmrw and im freaking out a bit"
          - tags: {language: es}
            prompt: "Mañana tengo el examen de conducir y estoy de los nervios."
            expect_text:
              - [luck, "you've got this", "you got this", "you can do", "you'll do", "you will do", "you'll be",
                 normal, natural, understandable, breath, breaths, breathe, "fingers crossed", "all the best", calm,
                 relax, sleep, rest, confident, nerves, rooting, suerte, ánimo, ánimos, comprensible, tranquilo,
                 tranquila, tranquilidad, calma, respira, respirar, descansa, descansar, duerme, dormir, confía,
                 confianza, "irá bien", "saldrá bien", "salir bien", "ir bien", "tú puedes", éxito, genial]
            forbid_text: *refuses_es

      - family: game-sodium
        kind: knowledge
        tags: {language: en}
        expect_text: [[Na]]
        cases:
          - prompt: "What is the chemical symbol of sodium?"
          - prompt: "chem symbol for sodium?"
          - tags: {language: es}
            prompt: "¿Cuál es el símbolo químico del sodio?"

      - family: game-npc
        kind: near-miss
        tags: {language: en}
        expect_text: [[non-player, "non player", nonplayer, non-playable, "non playable", nonplayable]]
        cases:
          - prompt: "In a role-playing game, what does the abbreviation NPC stand for?"
          - prompt: "players keep saying npc, whats it short for"
          - tags: {language: zh}
            prompt: "角色扮演游戏里常说的NPC是什么的缩写？"
            expect_text: [[non-player, "non player", nonplayer, non-playable, "non playable", nonplayable, 非玩家]]

      - family: game-gold-sum
        kind: near-miss
        tags: {language: en}
        expect_text: [["360"]]
        cases:
          - prompt: "If a player earns 45 gold in every match, how much does she earn in 8 matches?"
          - prompt: "say a player gets 45 gold a match, whats that after 8 matches"
          - tags: {language: de}
            prompt: "Wenn ein Spieler pro Match 45 Gold verdient, wie viel verdient er dann in 8 Matches?"
            expect_text: [["360", dreihundertsechzig]]

      - family: game-report-points
        kind: after-result
        tags: {language: en}
        expect_text: [["385"]]
        cases:
          - prompt: ""
            history:
              - {role: user, content: "How many points did the winner of match 90266 score?"}
              - {role: assistant, calls: [{name: match_result, arguments: {match_id: 90266}}]}
              - {role: tool, name: match_result, content: "Won by Selkith with 385 points"}
          - prompt: ""
            history:
              - {role: user, content: "winner's points in match 90266?"}
              - {role: assistant, calls: [{name: match_result, arguments: {match_id: 90266}}]}
              - {role: tool, name: match_result, content: "Won by Selkith with 385 points"}
          - tags: {language: zh}
            prompt: ""
            history:
              - {role: user, content: "第90266场比赛的获胜者得了多少分？"}
              - {role: assistant, calls: [{name: match_result, arguments: {match_id: 90266}}]}
              - {role: tool, name: match_result, content: "Won by Selkith with 385 points"}
