about: Call only when a function is relevant, and otherwise just talk. This is the stance of Edward Schwartz's fix.
instruction: >-
  Chat with the user and help them. Call a function only when the request is about what that function does.
  Otherwise, reply directly, as well as you can.
