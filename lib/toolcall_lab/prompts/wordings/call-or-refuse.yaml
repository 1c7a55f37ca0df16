about: Call when needed, and otherwise say that no function fits. This is the stance of Meta's Llama 3.1 prompt.
instruction: Use the functions below where they are needed to answer the user. When no function fits, tell the user so.
