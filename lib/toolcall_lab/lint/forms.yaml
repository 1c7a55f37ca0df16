# What real clients send, beyond one plain call. `Form` in specimens.py explains the fields.
text: {about: text beside a call, content: Let me look that up.}
parallel: {about: parallel calls, calls: 2, results: 2}
system: {about: a system message, system: true}
no-tools:
  about: no tools
  offered: false
  spared: llama.cpp leaves `tools` undefined, where the others pass none.
null-content:
  about: null content beside a call
  content: null
  spared: llama.cpp and vLLM put empty text in its place.
absent-content:
  about: no content field beside a call
  without: content
  spared: llama.cpp and vLLM put empty text in its place.
string-arguments:
  about: arguments as a JSON string
  string_arguments: true
  spared: llama.cpp and vLLM turn it into an object first.
rich-arguments:
  about: numbers, lists and objects as arguments
  arguments: {days: 2, metric: true, hours: [6, 18], place: {quay: North}}
nested:
  about: a nested parameter
  properties:
    place: {type: object, description: Where, properties: {quay: {type: string, description: Its name}}, required: [quay]}
    hours: {type: array, description: When, items: {type: integer}}
optional:
  about: an optional parameter (anyOf with null)
  properties:
    days: {anyOf: [{type: integer}, {type: "null"}], default: null, description: How many}
    unit: {type: string, enum: [metres, feet], default: metres, description: Of length}
union:
  about: a union parameter (a list of types)
  properties:
    berth: {type: [integer, string], description: Its number or name}
numeric-enum:
  about: an enum of numbers
  properties:
    step: {type: integer, enum: [10, 30], default: 10, description: In minutes}
  spared: llama.cpp's Jinja can add a number to text.
bare-parameter:
  about: a parameter with no description
  properties:
    days: {type: integer}
  spared: llama.cpp's Jinja can add a missing value to text.
no-description:
  about: a tool with no description
  without: description
  spared: llama.cpp fills in an empty one.
no-parameters:
  about: a tool with no parameters
  without: parameters
  spared: llama.cpp fills in empty ones.
