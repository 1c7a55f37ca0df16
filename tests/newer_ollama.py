"""A stand-in for Ollama 0.30 and later, which passes a model's tokens through llama-server.

It follows 0.40.4 (server/routes.go, server/images.go and llm/llama_server.go). With a real one on PATH, the tests
that are marked `ollama` run on that.
"""

import json
import math
import re

from scripted import Handler, Scripted
from toolcall_lab.prompts import go_source, jinja

CONTROL = ["<s>", "<|im_end|>", "<|python_tag|>", "[TOOL_CALLS]", "<|tool_call|>"]
TOO_LONG = "the prompt is longer than the context length currently available to the model; shorten the prompt"


class NewerOllama(Scripted):
    def __init__(self):
        super().__init__(_Handler)
        self.version = "0.40.4"
        self.tokens = ["Hello", "!"]  # what the model writes, or a function of the prompt
        self.chances = {}  # of its first token
        self.parser_error = None
        self.shifts_context = True
        self.forces_go = False  # OLLAMA_GO_TEMPLATE=1

    def jinja_of(self, name):
        """The template in the weights, where the server chooses it."""
        model = self.models[name]
        source = self.models[model.get("weights", name)].get("jinja")
        knows_more = source and "<think>" in source and ".Think" not in model["template"]
        return source if not model["template"] or (knows_more and not self.forces_go) else None


class _Handler(Handler):
    state: NewerOllama

    def described(self, name, verbose):
        shown = super().described(name, verbose)
        if verbose:
            shown["tensors"] = [{"name": "token_embd.weight", "type": "Q8_0"}]
            shown["model_info"] |= {"tokenizer.ggml.tokens": CONTROL, "tokenizer.ggml.token_type": [3] * len(CONTROL)}
        if source := self.state.jinja_of(name):
            shown |= {"template": source, "capabilities": ["tools"] + ["thinking"] * ("<think>" in source)}
        return shown

    def prompt(self, body):
        if body.get("raw"):
            return body["prompt"]
        source = "messages" in body and self.state.jinja_of(body["model"])
        values = {name: body.get(name) for name in ("messages", "tools")} | {"enable_thinking": body.get("think", True)}
        return jinja.render(source, **values) if source else super().prompt(body)

    def chat(self, body):
        state, options, prompt = self.state, body["options"], self.prompt(body)
        if body.get("_debug_render_only"):
            return self.send({"_debug_info": {"rendered_template": prompt}})
        state.generations.append(body)
        is_native = "messages" in body and state.jinja_of(body["model"])
        if is_native and body.get("tools") and body.get("logprobs"):
            return self.refuse("logprobs is not supported with tools + stream")
        size, window = len(prompt.split()), options.get("num_ctx", 4096)
        if size >= window and (is_native or body.get("truncate") is False):
            return self.refuse(f"request ({size} tokens) exceeds the available context size ({window} tokens)")
        if size >= window and not state.shifts_context:
            return self.send({"error": TOO_LONG, "status": 400})
        tag = go_source.parser_marker(state.template_of(body)) if body.get("tools") else None
        tag = "<tool_call>" if is_native else tag
        tokens = state.tokens(prompt) if callable(state.tokens) else state.tokens
        tokens = [json.dumps(body["format"]["const"])] if body.get("format") else tokens
        pieces = list(self.llama_server(tokens[: options["num_predict"]], body, tag))
        text = "".join(piece for piece, _ in pieces)
        # Ollama's parser keeps back what follows its tag, and passes the log-probabilities on.
        chunks = [self._chunk("" if tag and tag in text else piece) | {"logprobs": seen} for piece, seen in pieces]
        if len(chunks) > 101 and len(set(tokens)) == 1:
            return self.send(*chunks[:101], {"error": "prediction aborted, token repeat limit reached"})
        if state.parser_error:
            return self.send(*chunks, {"error": state.parser_error})
        found = re.search(r"\{.*\}", text) if tag and tag in text else None
        calls = [{"function": json.loads(found[0])}] if found else []
        end = {"done": True, "done_reason": "length" if len(tokens) >= options["num_predict"] else "stop"}
        counts = {"prompt_eval_count": size if size < window else window // 2, "eval_count": len(tokens)}
        self.send(*chunks, self._chunk("", tool_calls=calls) | end | counts)

    generate = chat

    def refuse(self, message):
        self.send({"error": json.dumps({"error": {"code": 400, "message": message}}), "status": 400})

    def llama_server(self, tokens, body, preserved):
        """Pieces of text with their log-probabilities. Ollama drops any piece that is empty."""
        held = ""
        for number, token in enumerate(tokens):
            held += "" if token in CONTROL and token != preserved else token
            if held and not any(stop.startswith(held) for stop in body["options"].get("stop", [])):
                chances = self.state.chances if number == 0 and body.get("top_logprobs") else {}
                top = [
                    {"token": "" if text in CONTROL else text, "logprob": math.log(p)} for text, p in chances.items()
                ]
                yield held, [{"token": held, "logprob": 0, "top_logprobs": top}] if body.get("logprobs") else None
                held = ""
