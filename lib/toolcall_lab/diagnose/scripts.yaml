# The parts of a reproduction, as forms for str.format.

client: |
  import json
  import httpx
  from langchain_ollama import ChatOllama

  TOOLS = {tools}
  REPLY = {reply}


  def server(request):  # stands in for Ollama, so that no model is needed
      print("sent:", json.loads(request.content))
      return httpx.Response(200, json=REPLY)


  chat = ChatOllama(model="any", client_kwargs={{"transport": httpx.MockTransport(server)}})
  print("received:", chat.bind_tools(TOOLS, tool_choice={tool_choice!r}).invoke("").tool_calls)

server: |
  import os
  import httpx

  REQUEST = {request}
  server = httpx.Client(base_url=os.environ.get("SERVER", {url!r}), timeout=600)

create: |
  TEMPLATE = {template}
  server.post("/api/create", json={{"model": "reproduction", "from": REQUEST["model"], "template": TEMPLATE}})
  REQUEST["model"] = "reproduction"

ollama: |
  print("prompt:", server.post({path!r}, json={{**REQUEST, "_debug_render_only": True}}).json())
  reply = server.post({path!r}, json={{**REQUEST, "logprobs": True}}).json()
  print("raw text:", repr("".join(entry["token"] for entry in reply.pop("logprobs", []))))
  print("reply:", reply)

openai: |
  key = os.environ.get("SERVER_KEY", "none")
  print(server.post({path!r}, json=REQUEST, headers={{"Authorization": f"Bearer {{key}}"}}).json())
