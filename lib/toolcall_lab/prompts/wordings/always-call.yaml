about: Every message is to be answered with a call. This is the stance of Ollama's stock Llama 3.2 template.
instruction: Reply to the user's message with the function call that suits it best, giving the proper arguments.
