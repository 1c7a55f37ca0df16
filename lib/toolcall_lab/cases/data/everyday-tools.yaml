# What the tools of the `everyday` suite look up. It is made up, and no trial's key covers it.

weather:
  Oslo: "-7 °C, snow"
  Paris: "13 °C, drizzle"
  Lisbon: "27 °C, sunny"
  Madrid: "34 °C, clear"
  Dublin: "9 °C, windy"
  Vienna: "11 °C, fog"
  Rome: "29 °C, sunny"
  Berlin: "6 °C, cloudy"
  Prague: "14 °C, showers"
  Athens: "33 °C, clear"
  Tokyo: "19 °C, rain"
  Cairo: "38 °C, hazy"

flights:
  NK482: {origin: "Oslo", destination: "Rome", gate: "B14"}
  VT917: {origin: "Dublin", destination: "Vienna", gate: "C27"}
  QL356: {origin: "Berlin", destination: "Athens", gate: "D31"}
  ZR208: {origin: "Paris", destination: "Cairo", gate: "E46"}
  HM731: {origin: "Madrid", destination: "Prague", gate: "A23"}
  JD594: {origin: "Lisbon", destination: "Tokyo", gate: "F38"}
  WB163: {origin: "Prague", destination: "Dublin", gate: "G52"}

products:
  kettle: {sku: "K482", price: 34.95, stock: 73}
  toaster: {sku: "T917", price: 41.75, stock: 58}
  lamp: {sku: "L356", price: 27.49, stock: 126}
  backpack: {sku: "B208", price: 62.35, stock: 47}
  umbrella: {sku: "U731", price: 18.65, stock: 214}
  blender: {sku: "D594", price: 83.25, stock: 39}
  pillow: {sku: "P163", price: 23.85, stock: 167}

orders:
  "5120": {arrives: "March 19", product: "backpack"}
  "6384": {arrives: "June 23", product: "blender"}
  "7751": {arrives: "April 17", product: "umbrella"}
  "8046": {arrives: "July 26", product: "kettle"}
  "9273": {arrives: "October 14", product: "pillow"}

teams:
  finance: {extension: 4417, headcount: 7}
  legal: {extension: 2963, headcount: 3}
  design: {extension: 5138, headcount: 13}
  marketing: {extension: 7624, headcount: 17}
  sales: {extension: 3859, headcount: 26}
  payroll: {extension: 6072, headcount: 4}

rooms:  # seats, smallest room first
  Juniper: 4
  Basalt: 8
  Kestrel: 14
  Saffron: 30
