"""These are the parts of the back end for OpenAI and compatible servers: the request, and two kinds of reply."""
