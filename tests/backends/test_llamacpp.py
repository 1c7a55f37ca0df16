"""A real llama-server, with SmolLM2-135M."""

import json
import math
import socket
import subprocess
import time

import httpx
import pytest

import toolcall_lab as lab
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.ollama.importing import weights_file
from toolcall_lab.engines.llama_cpp import llama_cpp_program

TEMPLATE = """\
{%- if tools %}<|im_start|>system
{{ tools | map(attribute="function") | list | tojson }} <tool_call><|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% if enable_thinking is defined and not enable_thinking %}Well,{% endif %}{% endif %}"""
BRIEF = lab.Setup("llamacpp:smol", options={"num_predict": 3, "temperature": 0, "think": False})
HELLO = lab.suite().where(id="hello")
CALL = {"name": "foobar", "arguments": {"input": 30}}


@pytest.fixture(scope="module")
def host(small):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [llama_cpp_program("llama-server"), "-m", weights_file(small.server, small.name), "--alias", "smol"]
    command += ["--host", "127.0.0.1", "--port", str(port), "-c", "256", "-np", "1", "-t", "1"]
    with subprocess.Popen([*command, "--chat-template", TEMPLATE], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not is_ready(port):
            time.sleep(0.1)
        yield f"127.0.0.1:{port}"
        process.kill()


def is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.mark.ollama
def test_prompts_raw_text_the_probe_and_constraints(host):
    trials = lab.run([BRIEF, BRIEF.but(agent="raw")], HELLO, 1, host=host)
    chat, raw = (trial.steps[0] for trial in trials.trial)
    assert '"foobar"' in chat.prompt and chat.prompt.endswith("Hello!<|im_end|>\n<|im_start|>assistant\nWell,")
    assert chat.raw and (chat.prompt, chat.raw, chat.reply_tokens) == (raw.prompt, raw.raw, 3)
    stack = trials.trial[0].stack
    assert stack.server.startswith("llama-server") and "/" not in stack.weights and stack.options["num_ctx"] == 256
    assert lab.run([BRIEF, BRIEF.but(agent="raw")], HELLO, 1, host=f"http://{host}/v1").equals(trials)

    row = lab.probe(BRIEF, HELLO, host=host).iloc[0]
    top = row.trial.steps[0].top_logprobs
    assert len(top) == 20 and chat.raw.startswith(top[0][0]) and row.p_call == 0
    assert 0.3 < sum(math.exp(logprob) for _, logprob in top) < 1.001

    forced = BRIEF.but(agent="raw", max_steps=1, options={"format": {"const": CALL}, "num_predict": 40})
    assert lab.Agent(forced, HELLO.tools.values(), host=host).chat("Hello!").results[0].content == "32"
    said = lab.Agent(BRIEF.but(options={"format": {"const": [7]}, "num_predict": 8}), host=host).chat("Hi").answer
    assert json.loads(said) == [7]


@pytest.mark.ollama
def test_control_tokens_stay_in_the_text_and_among_the_alternatives(host):
    backend = backend_for(BRIEF.model, host)
    options = backend.default_options() | {"num_predict": 2, "temperature": 0, "top_logprobs": 2}
    step = backend.complete("<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nHello<|im_end|>\n", options, print)
    assert step.raw.startswith("<|im_start|>") and step.top_logprobs[0][0] == "<|im_start|>"


@pytest.mark.ollama
def test_a_long_prompt_a_go_template_and_another_name(host):
    assert lab.run(BRIEF, lab.Suite([{"prompt": "word " * 300}]), 1, host=host).reason[0] == "truncated-prompt"
    with pytest.raises(lab.LabError, match="cannot take a Go template"):
        lab.run(BRIEF.but(template="chatml"), HELLO, 1, host=host)
    with pytest.warns(UserWarning, match="runs smol"):
        lab.Agent("llamacpp:qwen", host=host)


def test_mistakes_are_named_before_any_request(server):
    with pytest.raises(lab.LabError, match="--host"):
        lab.run("llamacpp:any", HELLO, 1)
    with pytest.raises(lab.LabError, match="Unknown option 'num_ctx' for llama-server"):
        lab.run(BRIEF.but(options={"num_ctx": 9}), HELLO, 1, host=server.url)
    with pytest.raises(lab.LabError, match="No llama-server"):
        lab.run(BRIEF, HELLO, 1, host=server.url)
    assert not server.generations
