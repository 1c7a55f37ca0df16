"""A loopback server that speaks enough of Ollama's and OpenAI's protocols to plant faults."""

import hashlib
import json
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOOL_TEMPLATE = "{{ .Tools }}{{ range .Messages }}<|im_start|>{{ if .ToolCalls }}<tool_call>{{ end }}{{ end }}"


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments)
    raw: str | None = None
    done_reason: str | None = "stop"  # None ends the stream early
    status: int = 200
    seconds_per_token: float = 0
    logprob: float = 0  # of its first character
    top: dict = field(default_factory=dict)  # first token -> log-probability
    deltas: list | None = None  # OpenAI chunks, verbatim


def call(name, **arguments):
    return Reply(calls=[(name, arguments)])


def ideal(body):
    """Gets the classic suite right."""
    last = body["messages"][-1]
    if last["role"] == "tool":
        return Reply(f"It is {last['content']}.")
    if "foobar" in last["content"]:
        return call("foobar", input=30)
    return Reply("It is 12243." if "12345" in last["content"] else "Hello! How can I help you?")


def in_turn(*replies):
    remaining = iter(replies)
    return lambda body: next(remaining)


class Scripted:
    def __init__(self, handler=None):
        self.script = ideal
        self.version = "0.24.0"
        self.models = {"model": {"template": TOOL_TEMPLATE}}
        self.registry = {}  # what can be pulled
        self.generations, self.headers, self.deleted = [], [], []
        self.ignores_templates = False
        self.layout = lambda tools, turns: turns + tools
        self.shown_tools = lambda body: ""  # what a template adds to them
        self._http = _Server(("127.0.0.1", 0), type("Handler", (handler or Handler,), {"state": self}))
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def template_of(self, body):
        return self.models[body["model"]]["template"]

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class Handler(BaseHTTPRequestHandler):
    state: Scripted

    def log_message(self, *_):
        pass

    def send(self, *chunks, status=200, pause=0, prefix=""):
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if prefix else "application/json")
        self.end_headers()
        for chunk in chunks:
            time.sleep(pause)
            try:
                self.wfile.write(f"{prefix}{json.dumps(chunk, ensure_ascii=False)}\n{prefix and chr(10)}".encode())
            except ConnectionError:
                return

    def do_GET(self):
        self.send(
            {
                "version": self.state.version,
                "models": [{"name": name, **own} for name, own in self.state.models.items()],
            }
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = self.path.rsplit("/", 1)[1]
        getattr(self, "respond" if name == "responses" else name)(body)  # the base class has taken that name

    do_DELETE = do_POST

    def show(self, body):
        if body["model"] not in self.state.models:
            return self.send({"error": "model not found"}, status=404)
        self.send(self.described(body["model"], body.get("verbose")))

    def described(self, name, verbose):
        model = self.state.models[name]
        weights = hashlib.sha256(model.get("weights", name).encode()).hexdigest()
        capabilities = ["tools"] * (".Tools" in model["template"]) + model.get("capabilities", [])
        info = {"tokenizer.ggml.tokens": ["<s>"], "tokenizer.ggml.bos_token_id": 0}
        return model | {"modelfile": f"FROM sha256-{weights}", "capabilities": capabilities, "model_info": info}

    def create(self, body):
        self.state.models[body["model"]] = {"template": body["template"], "weights": body["from"]}
        self.send({"status": "success"})

    def pull(self, body):
        if body["model"] not in self.state.registry:
            return self.send({"error": "pull model manifest: file does not exist"})
        self.state.models[body["model"]] = self.state.registry[body["model"]]
        self.send({"digest": "a", "total": 10, "completed": 10}, {"status": "success"})

    def delete(self, body):
        self.state.deleted.append(body["model"])
        del self.state.models[body["model"]]
        self.send({})

    def _reply(self, body):
        self.state.generations.append(body)
        self.state.headers.append(self.headers)
        reply = self.state.script(body)
        if reply.status == 200:
            return reply
        return self.send({"error": reply.text}, status=reply.status)

    def prompt(self, body):
        said = [message.get("content", "") for message in body.get("messages", [])]
        tools = json.dumps(body["tools"]) + self.state.shown_tools(body) if body.get("tools") else ""
        overridden = self.state.ignores_templates and "template" not in body
        return self.state.layout(tools, "|".join(said or [body["system"], body["prompt"]])) + "!" * overridden

    def chat(self, body):
        if body.get("_debug_render_only"):
            return self.send({"_debug_info": {"rendered_template": self.prompt(body)}})
        if not (reply := self._reply(body)):
            return
        written = "".join(
            f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"
            for name, arguments in reply.calls
        )
        top = [{"token": token, "logprob": logprob} for token, logprob in reply.top.items()]
        raw = reply.text + written if reply.raw is None else reply.raw
        chunks = [self._chunk(word) for word in reply.text.replace(" ", "\0 ").split("\0")]
        for name, arguments in reply.calls:
            function = {"index": 0, "name": name, "arguments": arguments}
            chunks.append(self._chunk("", tool_calls=[{"id": name, "function": function}]))
        if reply.done_reason:
            chunks[0]["logprobs"] = [{"token": raw, "logprob": 0, "top_logprobs": top}] if raw else None
            if reply.logprob:
                chunks[0]["logprobs"] = [{"token": raw[0], "logprob": reply.logprob}, {"token": raw[1:], "logprob": 0}]
            chunks.append(self._chunk("") | {"done": True, "done_reason": reply.done_reason, "prompt_eval_count": 1})
        if body.get("stream") is False and self.path.endswith("chat"):
            whole = [entry for chunk in chunks for entry in chunk["message"].get("tool_calls", [])]
            last = chunks[-1]
            return self.send(chunks[0] | last | self._chunk(reply.text, tool_calls=whole) | {"done": last["done"]})
        self.send(*chunks, pause=reply.seconds_per_token)

    def generate(self, body):
        if body.get("raw") and body.get("stream") is False:  # the kit counts tokens
            return self.send({"response": "", "done": True, "prompt_eval_count": 1})
        return self.chat(body)

    def _chunk(self, text, **extra):
        if self.path.endswith("generate"):
            return {"response": text, "done": False}
        return {"message": {"role": "assistant", "content": text, **extra}, "done": False}

    def completions(self, body):
        if not (reply := self._reply(body)):
            return
        calls = [
            {
                "index": index,
                "id": f"id{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(reply.calls)
        ]
        if not body.get("stream"):
            message = {"role": "assistant", "content": reply.text, "tool_calls": calls}
            choices = [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else reply.done_reason}]
            return self.send({"id": "reply", "created": 0, "model": body["model"], "choices": choices})
        deltas = reply.deltas or [{"content": reply.text, "tool_calls": calls}]
        choices = [{"index": 0, "delta": {"role": "assistant", **delta}} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": reply.done_reason})
        self.send(*({"id": "reply", "choices": [choice]} for choice in choices), prefix="data: ")

    def respond(self, body):
        if not (reply := self._reply(body)):
            return
        output = [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": reply.raw or ""}]},
            {"type": "message", "content": [{"type": "output_text", "text": reply.text}]},
            *({"type": "function_call", "name": name, "arguments": json.dumps(given)} for name, given in reply.calls),
        ]
        status = {"stop": "completed", "length": "incomplete"}.get(reply.done_reason, "failed")
        details = {"reason": "max_output_tokens"} if status == "incomplete" else None
        response = {"status": status, "output": output, "incomplete_details": details, "error": None}
        if not body["stream"]:
            return self.send(response)
        events = {"type": "response.output_text.delta", "delta": reply.text}, {"response": response}
        self.send(*events, prefix="event: any\ndata: ")


class Verbatim(Handler):
    """Also speaks as llama-server. A script may return `Wire`, to say exactly what is sent."""

    def do_GET(self):
        sampling = dict.fromkeys(["temperature", "top_k", "top_p", "min_p", "typical_p", "repeat_last_n"], 1)
        sampling |= {"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}
        own = {"default_generation_settings": {"params": sampling, "n_ctx": 4096}, "model_path": "model.gguf"}
        own |= {"chat_template": "{{ tools }}<tool_call>{{ messages }}", "bos_token": "", "eos_token": "</s>"}
        self.send(own | {"data": [{"id": "model"}], "version": self.state.version, "models": []})

    def do_POST(self):
        self.target, self.path = self.path, self.path.partition("?")[0].replace("apply-", "")
        super().do_POST()

    def template(self, body):
        self.send({"prompt": str(body["messages"])})

    def detokenize(self, body):
        self.send({"content": "".join(map(chr, body["tokens"]))})

    def completion(self, body):
        self._reply(body)

    def _reply(self, body):
        self.headers["Target"] = self.target
        if not isinstance(wire := super()._reply(body), Wire):
            return wire
        self.send_response(wire.code)
        for name, value in wire.headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            for block in wire.blocks:
                self.wfile.write(block if isinstance(block, bytes) else json.dumps(block).encode() + b"\n")


@dataclass
class Wire:
    blocks: Iterable  # bytes, or JSON for a line
    code: int = 200
    headers: dict = field(default_factory=dict)
    status = 200  # so that Handler passes it on


if __name__ == "__main__":  # for the benchmarks: answers after a fixed latency, until its input closes
    server = Scripted()
    server.script = lambda body: time.sleep(float(sys.argv[1])) or ideal(body)
    print(server.url, flush=True)
    sys.stdin.read()
