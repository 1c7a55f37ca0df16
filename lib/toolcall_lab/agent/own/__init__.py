"""A user's own LangGraph graph, LangChain chat model or function of messages."""
