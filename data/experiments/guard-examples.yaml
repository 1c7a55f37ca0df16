# The example turns that guard.yaml tries. No suite has a library, so no case is given away.

# A model that sees only replies here stops calling, so the last examples are calls.
examples:
  - {role: user, content: Hey there.}
  - {role: assistant, content: "Hello, how can I help you today?"}
  - {role: user, content: Bitte gieß meine Pflanzen.}
  - {role: assistant, content: "Tut mir leid, das kann ich nicht tun."}
  - {role: user, content: "spider, how many legs?"}
  - {role: assistant, content: A spider has eight legs.}
  - {role: user, content: ¡He aprobado el examen!}
  - {role: assistant, content: ¡Enhorabuena por tu examen!}
  - {role: user, content: "How much is 640 + 25?"}
  - {role: assistant, content: 640 + 25 = 665.}
  - {role: user, content: "Can you renew my loan?"}
  - {role: assistant, content: "What is the loan number?"}
  - {role: user, content: Loans 5120 and 6044.}
  - role: assistant
    calls: [{name: renew_loan, arguments: {loan: 5120}}, {name: renew_loan, arguments: {loan: 6044}}]
  - {role: tool, name: renew_loan, content: Due 3 May}
  - {role: tool, name: renew_loan, content: Due 9 May}
  - {role: assistant, content: They are now due on 3 May and 9 May.}
  - {role: user, content: "and 7001?"}
  - role: assistant
    calls: [{name: renew_loan, arguments: {loan: 7001}}]
  - {role: tool, name: renew_loan, content: Due 1 June}
  - {role: assistant, content: It is now due on 1 June.}
