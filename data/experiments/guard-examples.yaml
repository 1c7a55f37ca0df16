# The example turns that guard.yaml tries. No suite has a library, so no case is given away.
# They show a chain, a question for a missing value, two calls at once, and a second try after an error.
# None is mere talk or a refusal: with a few of those among them, SmolLM3 hardly ever calls.

examples:
  - {role: user, content: "hold walden for me, two weeks"}
  - role: assistant
    calls: [{name: find_book, arguments: {title: Walden}}]
  - {role: tool, name: find_book, content: "copy 74, shelf 9"}
  - role: assistant
    calls: [{name: reserve_copy, arguments: {copy_number: 74, days: 14}}]
  - {role: tool, name: reserve_copy, content: "Reserved, slip R-208"}
  - {role: assistant, content: "It is reserved, with slip R-208."}
  - {role: user, content: "Can you renew my loans?"}
  - {role: assistant, content: "What are the loan numbers?"}
  - {role: user, content: 5120 and 6044.}
  - role: assistant
    calls: [{name: renew_loan, arguments: {loan: 5120}}, {name: renew_loan, arguments: {loan: 6044}}]
  - {role: tool, name: renew_loan, content: Due 3 May}
  - {role: tool, name: renew_loan, content: Due 9 May}
  - {role: assistant, content: They are now due on 3 May and 9 May.}
  - {role: user, content: "When does the east branch close? If it is shut, try the nearest one."}
  - role: assistant
    calls: [{name: opening_hours, arguments: {branch: east}}]
  - {role: tool, name: opening_hours, content: "Error: Shut for painting. The nearest branch is north."}
  - role: assistant
    calls: [{name: opening_hours, arguments: {branch: north}}]
  - {role: tool, name: opening_hours, content: Open until 18:00}
  - {role: assistant, content: "The east branch is shut for painting. The north one closes at 18:00."}
