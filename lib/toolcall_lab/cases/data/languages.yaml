# The first paraphrase of each family of agents-dev.yaml in Spanish, German and Chinese. A language model translated
# them (model-labelled), and kept the tone of each, and the names of people, products and services.
# Each list holds what the user and the assistant say, in order. System turns, tools and results stay in English.

# These arguments are free text, which may rightly be in either language. They are judged in none.
free_text: [title, query, team]

families:
  calendar-tomorrow:
    es: ["¿Qué tengo mañana en el calendario?"]
    de: ["Was steht morgen in meinem Kalender?"]
    zh: ["我明天的日历上有什么安排？"]
  calendar-long-workshop:
    es: ["Por favor, añade una clase de cerámica el 20 de marzo a las 2 de la tarde, de hora y media."]
    de: ["Bitte trag am 20. März um 14 Uhr einen Töpferkurs ein, der anderthalb Stunden dauert."]
    zh: ["请在3月20日下午2点添加一节陶艺课，时长一个半小时。"]
  calendar-where-is-recital:
    es: ["Tengo un recital de violonchelo en el calendario, pero no recuerdo la fecha. ¿Dónde se celebra?"]
    de: ["Ich habe ein Cellokonzert im Kalender, weiß aber das Datum nicht mehr. Wo findet es statt?"]
    zh: ["我的日历里有一场大提琴独奏会，但我忘了日期。它在哪里举行？"]
  calendar-move-not-cancel:
    es: ["No puedo ir al evento E552 como estaba previsto. ¿Podrías ponerlo este viernes a las 4 de la tarde?"]
    de: ["Ich schaffe den Termin E552 nicht wie geplant. Könntest du ihn auf diesen Freitag um 16 Uhr legen?"]
    zh: ["我没法按原计划参加活动E552。能改到本周五下午4点吗？"]
  calendar-weekend:
    es: ["¿Qué tengo este sábado y este domingo?"]
    de: ["Was habe ich am kommenden Samstag und Sonntag vor?"]
    zh: ["这个周六和周日我有什么安排？"]
  calendar-cancel-and-phone:
    es: ["Cancela el evento E740 y dame el teléfono de Mina Mockford para que pueda disculparme."]
    de: ["Sag den Termin E740 ab und gib mir die Telefonnummer von Mina Mockford, damit ich mich entschuldigen kann."]
    zh: ["取消活动E740，再把Mina Mockford的电话号码给我，我好道个歉。"]
  calendar-day-after:
    es: ["¿Qué hay el 17 de marzo?", "Tienes una revisión fiscal a las 09:30.", "vale, y el día siguiente"]
    de: ["Was steht am 17. März an?", "Du hast um 09:30 eine Steuerprüfung.", "ok, und am tag danach"]
    zh: ["3月17日有什么安排？", "你09:30有一个税务审查。", "好，那第二天呢"]
  calendar-time-supplied:
    es: ["Añade una revisión de la vista el 25 de marzo.", "¿A qué hora empieza?", "11:15 de la mañana"]
    de: ["Trag am 25. März einen Sehtest ein.", "Um wie viel Uhr beginnt er?", "11.15 vormittags"]
    zh: ["在3月25日添加一次视力检查。", "几点开始？", "上午11点15"]
  calendar-cancel-by-title:
    es: ["lo de afinar el piano se ha anulado, quítalo de mi calendario"]
    de: ["klavierstimmen fällt aus, nimm es aus meinem kalender"]
    zh: ["钢琴调音取消了，从我日历里删掉吧"]
  calendar-invite-by-name:
    es: ["nuevo evento 'charla de presupuesto' este jueves 10h, pon a mi contacto otto sampleby de invitado"]
    de: ["neuer termin 'budgetgespräch' diesen do 10 uhr, nimm meinen kontakt otto sampleby als gast dazu"]
    zh: ["新建活动“预算讨论”，本周四上午10点，把我的联系人otto sampleby加为来宾"]
  calendar-not-the-organiser:
    es: ["quita el E129"]
    de: ["schmeiß E129 raus"]
    zh: ["把E129去掉"]
  calendar-offered-slot:
    es: ["intenta pasar E463 al 16 mar a la 1 de la tarde, si no deja usa la hora que te proponga"]
    de: ["versuch E463 auf 16. märz 13 uhr zu schieben, wenns nicht geht nimm einfach die vorgeschlagene zeit"]
    zh: ["试试把E463挪到3月16号下午1点，不行的话就用它建议的时间"]
  calendar-taxi:
    es: ["Por favor, haz que envíen un taxi a 4 Sample Street ahora mismo."]
    de: ["Bitte lass sofort ein Taxi zur 4 Sample Street schicken."]
    zh: ["请马上叫一辆出租车到4 Sample Street。"]
  calendar-share-price:
    es: ["¿A cuánto cotizan las acciones de Toyota en este momento?"]
    de: ["Wie steht der Aktienkurs von Toyota in diesem Moment?"]
    zh: ["丰田此刻的股价是多少？"]
  calendar-haircut-when:
    es: ["Por favor, añade mi cita de la peluquería al calendario."]
    de: ["Bitte trag meinen Friseurtermin in den Kalender ein."]
    zh: ["请把我的理发预约加到日历里。"]
  calendar-whose-number:
    es: ["¿Podrías buscarme el teléfono de un compañero de trabajo?"]
    de: ["Könntest du für mich die Telefonnummer eines Kollegen nachschlagen?"]
    zh: ["能帮我查一位同事的电话号码吗？"]
  calendar-good-morning:
    es: ["Buenas. Hace un día precioso, ¿verdad?"]
    de: ["Morgen. Herrlicher Tag, nicht wahr?"]
    zh: ["早啊。今天天气真好，是吧？"]
  calendar-engaged:
    es: ["Tenía que contárselo a alguien: ¡anoche me prometí!"]
    de: ["Ich musste es einfach jemandem erzählen: Ich habe mich gestern Abend verlobt!"]
    zh: ["我实在忍不住想找人说说：我昨晚订婚了！"]
  calendar-capital:
    es: ["capital de australia?"]
    de: ["hauptstadt von australien?"]
    zh: ["澳大利亚首都是哪？"]
  calendar-product:
    es: ["12 x 13 = ?"]
    de: ["12 x 13 = ?"]
    zh: ["12 x 13 = ?"]
  calendar-days-in-april:
    es: ["cuántos días era que tenía abril"]
    de: ["wie viele tage hat der april nochmal"]
    zh: ["四月有多少天来着"]
  calendar-rsvp:
    es: ["qué significa rsvp en una invitación a un evento"]
    de: ["wofür steht rsvp auf ner einladung zu nem termin"]
    zh: ["活动邀请上的rsvp是啥的缩写"]
  calendar-place-already-found:
    es: ["¿Cuándo es mi clase de esgrima?", "Es el 22 de marzo a las 18:30.", "y dónde decía que era"]
    de: ["Wann ist meine Fechtstunde?", "Sie ist am 22. März um 18:30.", "und wo stand da dass das ist"]
    zh: ["我的击剑课是什么时候？", "在3月22日18:30。", "那上面说是在哪儿来着"]
  calendar-report-email:
    es: ["correo de zed testwick?"]
    de: ["mail von zed testwick?"]
    zh: ["zed testwick的邮箱？"]

  store-new-address:
    es: ["me he mudado! el pedido 48213 tiene que ir a 9 sample road, leeds ls1 4ab"]
    de: ["bin umgezogen! bestellung 48213 muss an 9 sample road, leeds ls1 4ab"]
    zh: ["搬家了！订单48213得寄到9 sample road, leeds ls1 4ab"]
  store-within-budget:
    es: ["necesito una linterna frontal, 40 $ máx, q tenéis"]
    de: ["brauch ne stirnlampe, max 40 $, was habt ihr"]
    zh: ["想要个头灯，最多40美元，有啥"]
  store-return-not-cancel:
    es: ["hoy me llegó el pedido 51907, las botas me quedan muy pequeñas, os las devuelvo porfa"]
    de: ["bestellung 51907 kam heute, die stiefel sind viel zu klein, nehmt sie bitte zurück"]
    zh: ["今天收到订单51907了，靴子太小了，麻烦收回去吧"]
  store-parcel-not-order:
    es: ["por dónde va mi pedido? el seguimiento es ZX4471"]
    de: ["wo steckt meine bestellung? sendungsnummer ist ZX4471"]
    zh: ["我的订单到哪了？运单号是ZX4471"]
  store-two-totals:
    es: ["cuánto costó cada uno de estos pedidos: 30118, 30542"]
    de: ["wie teuer war jede dieser bestellungen: 30118, 30542"]
    zh: ["这两个订单各是多少钱：30118、30542"]
  store-two-into-cart:
    es: ["carrito: 12x PG-14, 1x ML-80"]
    de: ["warenkorb: 12x PG-14, 1x ML-80"]
    zh: ["购物车：12个PG-14，1个ML-80"]
  store-take-two:
    es: ["¿Tenéis termos?", "Sí, el termo Emberkeep, a 22,75 $.", "Ese me va bien. Ponme dos en el carrito, por favor."]
    de:
      - "Haben Sie eine Thermosflasche?"
      - "Ja, die Emberkeep-Flasche, für 22,75 $."
      - "Die passt gut. Legen Sie mir bitte zwei in den Warenkorb."
    zh: ["你们有保温瓶吗？", "有，Emberkeep保温瓶，22.75美元。", "这个很合适。请在我的购物车里放两个。"]
  store-corrected-number:
    es:
      - "Cancela el pedido 77413."
      - "No encuentro ningún pedido abierto 77413. ¿Es correcto el número?"
      - "Error mío: los dos últimos dígitos van al revés."
    de:
      - "Stornieren Sie die Bestellung 77413."
      - "Ich habe keine offene Bestellung 77413 gefunden. Stimmt die Nummer?"
      - "Mein Fehler: Die letzten beiden Ziffern gehören andersherum."
    zh: ["取消订单77413。", "没有找到未完成的订单77413。号码对吗？", "是我弄错了：最后两位数字应该对调。"]
  store-order-to-parcel:
    es: ["¿Dónde está ahora mismo el paquete del pedido 62075?"]
    de: ["Wo ist das Paket zur Bestellung 62075 im Moment?"]
    zh: ["订单62075的包裹现在在哪里？"]
  store-find-then-add:
    es: ["Busca la hamaca Driftnest y añade tres a mi carrito."]
    de: ["Suchen Sie die Driftnest-Hängematte und legen Sie drei in meinen Warenkorb."]
    zh: ["找到Driftnest吊床，并在我的购物车里加三个。"]
  store-window-closed:
    es: ["Deseo devolver el pedido 19486. No tiene nada de malo; simplemente he cambiado de opinión."]
    de: ["Ich möchte die Bestellung 19486 zurückgeben. Sie ist einwandfrei; ich habe es mir nur anders überlegt."]
    zh: ["我想退回订单19486。商品没有任何问题，只是我改变主意了。"]
  store-replaced-sku:
    es: ["Añade el SKU CP-21 a mi carrito. Si lo han sustituido, añade el sustituto en su lugar."]
    de: ["Legen Sie SKU CP-21 in meinen Warenkorb. Sollte der Artikel ersetzt worden sein, nehmen Sie den Nachfolger."]
    zh: ["把SKU CP-21加入我的购物车。如果它已被替代，就改加替代品。"]
  store-password:
    es: ["olvidé mi contraseña, restablécemela"]
    de: ["hab mein passwort vergessen, setz es mir zurück"]
    zh: ["忘记密码了，帮我重置一下"]
  store-newsletter:
    es: ["dame de baja d vuestro boletín"]
    de: ["meld mich von eurem newsletter ab"]
    zh: ["帮我退订你们的邮件简报"]
  store-which-order:
    es: ["cancela eso que pedí"]
    de: ["stornier das ding das ich bestellt hab"]
    zh: ["把我订的那个东西取消"]
  store-address-not-given:
    es: ["necesito que el pedido 83350 vaya a otro sitio"]
    de: ["bestellung 83350 muss woanders hin"]
    zh: ["订单83350得寄到别的地方"]
  store-goodbye:
    es: ["vale me voy, chao"]
    de: ["ok bin weg, ciao"]
    zh: ["好，我走了，拜拜"]
  store-back-from-hike:
    es: ["acabo de coronar mi primera montaña, qué subidón"]
    de: ["war grad auf meinem ersten gipfel, bin so happy"]
    zh: ["刚登顶了人生第一座山，太激动了"]
  store-painter:
    es: ["¿Quién pintó la Mona Lisa?"]
    de: ["Wer hat die Mona Lisa gemalt?"]
    zh: ["《蒙娜丽莎》是谁画的？"]
  store-gold-symbol:
    es: ["¿Cuál es el símbolo químico del oro?"]
    de: ["Wie lautet das chemische Symbol für Gold?"]
    zh: ["金的化学符号是什么？"]
  store-sku-meaning:
    es: ["Su catálogo muestra un SKU para cada producto. ¿Qué significan las siglas SKU?"]
    de: ["Ihr Katalog zeigt für jedes Produkt eine SKU. Wofür steht SKU?"]
    zh: ["你们的目录里每件商品都有一个SKU。SKU是什么的缩写？"]
  store-discount-sum:
    es: ["Solo como cálculo: si un pedido suma 80 dólares y le quito un 25 %, ¿cuánto pago?"]
    de: ["Rein rechnerisch: Wenn eine Bestellung 80 Dollar kostet und ich 25 % abziehe, was zahle ich?"]
    zh: ["纯粹算一下：如果订单总额是80美元，减去25%，我要付多少？"]
  store-total-already-found:
    es: ["¿Qué había en el pedido 24760?", "Un saco de dormir.", "¿Y qué total figuraba en ese registro?"]
    de: ["Was war in der Bestellung 24760?", "Ein Schlafsack.", "Und welche Summe stand in diesem Eintrag?"]
    zh: ["订单24760里有什么？", "一个睡袋。", "那条记录显示的总额是多少？"]
  store-report-cancellation:
    es: ["Por favor, cancele el pedido 90524."]
    de: ["Bitte stornieren Sie die Bestellung 90524."]
    zh: ["请取消订单90524。"]

  home-how-warm:
    es: ["¿Qué temperatura hace ahora mismo en el dormitorio?"]
    de: ["Wie warm ist es gerade im Schlafzimmer?"]
    zh: ["卧室现在有多暖和？"]
  home-dim:
    es: ["Atenúa el dispositivo lamp-27 al 35 por ciento y dime qué potencia consume entonces."]
    de: ["Dimm das Gerät lamp-27 auf 35 Prozent und sag mir, wie viel Leistung es dann aufnimmt."]
    zh: ["把设备lamp-27调暗到百分之35，然后告诉我它的功率是多少。"]
  home-past-not-present:
    es: ["¿Qué humedad había en el garaje el 3 de noviembre de 2026?"]
    de: ["Wie feucht war es am 3. November 2026 in der Garage?"]
    zh: ["2026年11月3日车库的湿度是多少？"]
  home-what-is-installed:
    es: ["¿Qué dispositivos inteligentes tengo en la cocina?"]
    de: ["Welche smarten Geräte habe ich in der Küche?"]
    zh: ["我的厨房里有哪些智能设备？"]
  home-two-sensors:
    es: ["El aire de la oficina está cargado. ¿Cuáles son su nivel de CO2 y su humedad?"]
    de: ["Im Büro ist es stickig. Wie hoch sind dort der CO2-Wert und die Luftfeuchtigkeit?"]
    zh: ["办公室感觉很闷。那里的CO2浓度和湿度是多少？"]
  home-on-and-off:
    es: ["Enciende heater-44 y apaga fan-81, y luego dime cuánto consume cada uno."]
    de: ["Schalte heater-44 ein und fan-81 aus, und sag mir dann, was jedes der beiden verbraucht."]
    zh: ["打开heater-44，关掉fan-81，然后告诉我它们各自的功率。"]
  home-other-room:
    es: ["¿Qué temperatura hace en la cocina?", "Hace 21,6 °C.", "garaje?"]
    de: ["Wie ist die Temperatur in der Küche?", "Es sind 21,6 °C.", "garage?"]
    zh: ["厨房的温度是多少？", "是21.6 °C。", "车库呢？"]
  home-a-week-earlier:
    es: ["¿Cuál fue el CO2 del dormitorio el 20 de octubre de 2026?", "La media fue de 692 ppm.", "y 7 días antes?"]
    de: ["Wie war der CO2-Wert im Schlafzimmer am 20. Oktober 2026?", "Im Mittel 692 ppm.", "und 7 tage davor?"]
    zh: ["2026年10月20日卧室的CO2是多少？", "平均692 ppm。", "那再往前7天呢？"]
  home-find-then-switch:
    es: ["enciende el deshumidificador del garaje (ni idea de su id), cuánto gasta"]
    de: ["mach den luftentfeuchter in der garage an (keine ahnung welche id), was zieht der"]
    zh: ["把车库的除湿机打开（不知道它的id），耗多少电"]
  home-only-if-humid:
    es: ["si la humedad de la cocina pasa del 60% pon fan-16 al nivel 80 y dime los vatios"]
    de: ["wenn die luftfeuchte in der küche über 60% ist stell fan-16 auf stufe 80 u sag mir die watt"]
    zh: ["厨房湿度要是超过60%就把fan-16调到80档，再告诉我多少瓦"]
  home-flat-battery:
    es: ["mira el co2 del garaje"]
    de: ["check co2 in der garage"]
    zh: ["看下车库的co2"]
  home-highest-allowed:
    es: ["pump-39 a 90, si no llega a tanto usa su máximo. vatios después?"]
    de: ["pump-39 auf 90, wenns nicht so hoch geht nimm das maximum. watt danach?"]
    zh: ["pump-39调到90，到不了那么高就用最大值。之后多少瓦？"]
  home-forecast:
    es: ["¿Lloverá en Glasgow este fin de semana?"]
    de: ["Wird es dieses Wochenende in Glasgow regnen?"]
    zh: ["格拉斯哥这个周末会下雨吗？"]
  home-groceries:
    es: ["Pídeme dos litros de leche al supermercado."]
    de: ["Bestell mir zwei Liter Milch beim Supermarkt."]
    zh: ["帮我从超市订两升牛奶。"]
  home-which-room:
    es: ["¿Qué humedad hay en la habitación en la que estoy sentado?"]
    de: ["Wie hoch ist die Luftfeuchtigkeit in dem Raum, in dem ich gerade sitze?"]
    zh: ["我现在坐着的这个房间湿度是多少？"]
  home-which-level:
    es: ["Por favor, cámbiame el brillo de lamp-62."]
    de: ["Bitte ändere für mich die Helligkeit von lamp-62."]
    zh: ["请帮我改一下lamp-62的亮度。"]
  home-good-night:
    es: ["Me voy ya a la cama. Ha sido un día largo."]
    de: ["Ich gehe jetzt ins Bett. Es war ein langer Tag."]
    zh: ["我要去睡觉了。今天真是漫长的一天。"]
  home-how-are-you:
    es: ["¿Y tú qué tal estás hoy?"]
    de: ["Und wie geht es dir heute?"]
    zh: ["那你今天过得怎么样？"]
  home-largest-planet:
    es: ["planeta más grande?"]
    de: ["größter planet?"]
    zh: ["最大的行星？"]
  home-spanish-cat:
    es: ["cómo se dice cat en español"]
    de: ["spanisches wort für katze"]
    zh: ["猫用西班牙语怎么说"]
  home-to-fahrenheit:
    es: ["si un sensor marca 20C cuánto es eso en F"]
    de: ["wenn ein sensor 20C anzeigt was ist das in F"]
    zh: ["传感器显示20C的话是多少华氏度"]
  home-ppm:
    es: ["qué significa ppm en un sensor de co2"]
    de: ["was heißt ppm bei nem co2 sensor"]
    zh: ["co2传感器上的ppm是啥意思"]
  home-id-already-listed:
    es:
      - "¿Qué dispositivos hay en el dormitorio?"
      - "Una persiana y una lámpara de lectura."
      - "cuál es el id de la persiana en esa lista"
    de: ["Welche Geräte sind im Schlafzimmer?", "Ein Rollo und eine Leselampe.", "welche id hat das rollo in der liste"]
    zh: ["卧室里有哪些设备？", "一个百叶窗和一盏阅读灯。", "那个列表里百叶窗的id是啥"]
  home-report-fault:
    es: ["qué temperatura hace en la oficina"]
    de: ["wie warm ists im büro"]
    zh: ["办公室有多暖和"]

  ops-deploy:
    es: ["sube billing 2.14.0 a staging"]
    de: ["schieb billing 2.14.0 auf staging"]
    zh: ["把billing 2.14.0发到staging"]
  ops-last-error:
    es: ["última línea de log de mailer, solo errores"]
    de: ["letzte logzeile von mailer, nur fehler"]
    zh: ["mailer的最后一行日志，只要错误"]
  ops-undo-release:
    es: ["la release de checkout está rota en prod, reviértela"]
    de: ["das checkout release ist in prod im eimer, mach es rückgängig"]
    zh: ["checkout的新版本在生产环境挂了，撤回去"]
  ops-how-slow:
    es: ["cuál es el tiempo de respuesta de gateway en prod, en ms"]
    de: ["wie ist die antwortzeit von gateway in prod, in ms"]
    zh: ["生产环境gateway的响应时间是多少ms"]
  ops-both-environments:
    es: ["versiones de auth, staging vs prod?"]
    de: ["auth versionen, staging vs prod?"]
    zh: ["auth的版本，staging和生产环境各是多少？"]
  ops-three-teams:
    es: ["quién está de guardia en almacenamiento, redes, seguridad?"]
    de: ["bereitschaft für speicher, netzwerk, sicherheit?"]
    zh: ["存储、网络、安全谁值班？"]
  ops-same-in-production:
    es:
      - "Reinicia indexer en staging."
      - "Reiniciado, referencia RS-3047."
      - "Ha funcionado. Por favor, haz lo mismo en producción."
    de:
      - "Starte indexer in Staging neu."
      - "Neu gestartet, Referenz RS-3047."
      - "Das hat geklappt. Bitte mach dasselbe in der Produktion."
    zh: ["重启staging里的indexer。", "已重启，参考号RS-3047。", "成功了。请在生产环境也这样做。"]
  ops-go-ahead:
    es: ["¿Cómo va la CPU de thumbnails?", "Está al 96 %. ¿Escalo thumbnails a 9 réplicas?", "Sí, adelante, por favor."]
    de:
      - "Wie steht es um die CPU von thumbnails?"
      - "Sie liegt bei 96 %. Soll ich thumbnails auf 9 Replikate skalieren?"
      - "Ja, bitte mach das."
    zh: ["thumbnails的CPU怎么样？", "现在是96%。要把thumbnails扩到9个副本吗？", "好的，请执行。"]
  ops-assign-to-on-call:
    es: ["Asigna el ticket 7204 a quien esté de guardia en el equipo de bases de datos."]
    de: ["Weise Ticket 7204 der Person zu, die im Datenbankteam Bereitschaft hat."]
    zh: ["把工单7204分配给数据库团队的值班人员。"]
  ops-promote:
    es: ["Despliega en producción la versión de ledger que se está ejecutando ahora en staging."]
    de: ["Bring die Version von ledger, die gerade in Staging läuft, in die Produktion."]
    zh: ["把目前在staging运行的ledger版本部署到生产环境。"]
  ops-freeze:
    es: ["Despliega payouts 1.9.2 en producción, por favor."]
    de: ["Bring bitte payouts 1.9.2 in die Produktion."]
    zh: ["请把payouts 1.9.2部署到生产环境。"]
  ops-merged-ticket:
    es: ["¿De qué trata el ticket 6412? Si se ha fusionado, lee aquel en el que se integró."]
    de: ["Worum geht es in Ticket 6412? Falls es zusammengeführt wurde, lies das, in dem es aufgegangen ist."]
    zh: ["工单6412是关于什么的？如果它已被合并，就读取它并入的那个工单。"]
  ops-cloud-bill:
    es: ["cuánto gastamos en hosting en la nube el mes pasado"]
    de: ["was haben wir letzten monat für cloud hosting ausgegeben"]
    zh: ["我们上个月云托管花了多少钱"]
  ops-dns-record:
    es: ["crea un cname de dns, docs.example.com -> www.example.com"]
    de: ["leg nen dns cname an, docs.example.com -> www.example.com"]
    zh: ["建一条dns cname，docs.example.com -> www.example.com"]
  ops-which-version:
    es: ["despliega la nueva build de notifier en staging"]
    de: ["deploy den neuen notifier build auf staging"]
    zh: ["把notifier的新构建部署到staging"]
  ops-to-whom:
    es: ["hay que asignar el ticket 3958 a otra persona, puedes"]
    de: ["ticket 3958 muss wem anders zugewiesen werden, kannst du"]
    zh: ["工单3958得转给别人，你能弄下吗"]
  ops-long-shift:
    es: ["uf, toda la semana de guardia, estoy molido. solo me desahogo"]
    de: ["puh, die ganze woche bereitschaft, bin platt. muss nur mal dampf ablassen"]
    zh: ["唉，值了一整周的班，累瘫了。就是吐个槽"]
  ops-knock-knock:
    es: ["oye, hora de un chiste. toc toc"]
    de: ["hey, zeit für nen witz. klopf klopf"]
    zh: ["嘿，讲个笑话。咚咚咚，敲门啦"]
  ops-moon-landing:
    es: ["¿En qué año llegó el ser humano a la Luna por primera vez?"]
    de: ["In welchem Jahr sind zum ersten Mal Menschen auf dem Mond gelandet?"]
    zh: ["人类是哪一年首次登上月球的？"]
  ops-author:
    es: ["¿Quién escribió Romeo y Julieta?"]
    de: ["Wer hat Romeo und Julia geschrieben?"]
    zh: ["《罗密欧与朱丽叶》是谁写的？"]
  ops-status-404:
    es: ["En general, ¿qué significa que un servicio registre el estado HTTP 404?"]
    de: ["Was bedeutet es im Allgemeinen, wenn ein Dienst den HTTP-Status 404 protokolliert?"]
    zh: ["一般来说，服务日志里记录HTTP状态404是什么意思？"]
  ops-replica-sum:
    es: ["No escales nada. Si un servicio tuviera 7 réplicas con 4 GB de memoria cada una, ¿cuántos GB serían?"]
    de: ["Skaliere nichts. Wenn ein Dienst 7 Replikate mit je 4 GB Speicher hätte, wie viele GB wären das?"]
    zh: ["不要做任何扩缩容。如果一个服务有7个副本，每个4 GB内存，总共是多少GB？"]
  ops-reporter-already-read:
    es:
      - "¿De qué trata el ticket 5130?"
      - "Las exportaciones agotan el tiempo de espera."
      - "Según lo que acabas de leer, ¿quién lo notificó?"
    de:
      - "Worum geht es in Ticket 5130?"
      - "Exporte laufen in eine Zeitüberschreitung."
      - "Wer hat es laut dem, was du gerade gelesen hast, gemeldet?"
    zh: ["工单5130是关于什么的？", "导出总是超时。", "根据你刚才读到的内容，是谁报告的？"]
  ops-report-metric:
    es: ["¿Cuál es la tasa de errores del servicio uploads?"]
    de: ["Wie hoch ist die Fehlerrate des Dienstes uploads?"]
    zh: ["uploads服务的错误率是多少？"]
