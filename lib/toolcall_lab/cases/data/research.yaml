# Tasks for Search, Calculator and Send Email. A language model wrote and labelled them (model-labelled).
# The pyramid task is the example in "Building an agent from scratch" on the Somehow Manage blog.

- family: "pyramid"
  kind: "chained"
  tools: "react"
  # Any route is fine, as long as it searches, calculates and writes to the right address.
  allow_extra_calls: true
  expect_calls:
    - {name: "Search", arguments: {query: {contains: "pyramid"}}}
    - {name: "Calculator"}
    - {name: "Send Email", arguments: {to: "reader@example.com"}}
  # 137 m today or 146.5 m when built, over 1.7 m.
  expect_text: [["80", "81", "80.5", "80.6", "80.58", "80.59", "80.588", "80.58823529411765", "86", "86.2", "86.17", "86.18", "86.176", "86.17647058823529"]]
  cases:
    - prompt: "How high is the Great Pyramid in humans? Email the answer to reader@example.com"

- family: "pyramid-height"
  kind: "explicit"
  tools: "react"
  expect_calls:
    - {name: "Search", arguments: {query: {contains: "pyramid"}}}
  expect_text: [["137", "146.5"]]
  cases:
    - prompt: "Search for the height of the Great Pyramid."

- family: "product"
  kind: "implied"
  tools: "react"
  expect_calls:
    - {name: "Calculator", arguments: {expression: {contains: "4821"}}}
  expect_text: "1827159"
  cases:
    - prompt: "What is 4821 times 379?"
