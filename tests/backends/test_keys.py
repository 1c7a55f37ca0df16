"""A key goes only to the server that it is meant for. Every key here is made up."""

import pickle
from pathlib import Path

import httpx
import pytest
from langchain_openai import ChatOpenAI

import toolcall_lab as lab
from scripted import Reply, Scripted, Verbatim, Wire
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.keys import llama_server_key, openai_key
from toolcall_lab.files.env_file import secret
from toolcall_lab.tools.react_tools import ReactTools

KEY, OTHER_KEY = "made-up-Zq81xT0-first", "made-up-Lm42vB9-second"
each_model = pytest.mark.parametrize("model", ["model", "openai:model", "llamacpp:model"])


@pytest.fixture
def server():
    scripted = Scripted(Verbatim)
    scripted.script = lambda body: Reply("Stop here.", status=400)
    yield scripted
    scripted.close()


def headers_sent(server, model="openai:model"):
    with pytest.raises(lab.LabError):
        lab.Agent(model, host=server.url).chat("Hello")
    return server.headers[-1]


@each_model
def test_a_host_gets_nothing_from_the_environment(server, monkeypatch, model):
    for name in [
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "OLLAMA_API_KEY",
        "HF_TOKEN",
    ]:
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nAuthorization: Bearer {KEY}")
    Path(".env").write_text(f"OPENAI_API_KEY={OTHER_KEY}")
    assert "made-up" not in str(headers_sent(server, model))


def test_the_base_url_gets_the_key_and_the_headers(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_PROJECT_ID", "mine")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    sent = headers_sent(server)
    assert (sent["Authorization"], sent["OpenAI-Project"]) == (f"Bearer {KEY}", "mine")


@each_model
def test_a_named_key_goes_to_its_server_alone(server, other, monkeypatch, model):
    monkeypatch.setenv("TOOLCALL_LAB_KEYS", f"{other.url}={OTHER_KEY}")
    assert "Authorization" not in headers_sent(server, model)
    monkeypatch.setenv("TOOLCALL_LAB_KEYS", f"{server.url}/v1={KEY}== {other.url}={OTHER_KEY}")
    assert headers_sent(server, model)["Authorization"] == f"Bearer {KEY}=="


def test_a_named_key_with_no_address_is_refused_and_not_quoted(server, monkeypatch):
    monkeypatch.setenv("TOOLCALL_LAB_KEYS", KEY)
    with pytest.raises(lab.LabError, match="Entry 1 of TOOLCALL_LAB_KEYS is not ADDRESS=KEY") as caught:
        lab.Agent("openai:model", host=server.url)
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("status", [401, 403])
def test_a_server_that_wants_a_key_says_how_to_name_one(server, status):
    server.script = lambda body: Reply("No.", status=status)
    with pytest.raises(lab.LabError, match=f"TOOLCALL_LAB_KEYS={server.url}=... in"):
        lab.Agent("openai:model", host=server.url).chat("Hello")


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://api.openai.com/v1", KEY),
        ("https://API.openai.com:443", KEY),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
        ("https://api.openai.com@gateway.example/v1", ""),
        ("https://base.example/v1", KEY),
        ("http://base.example/v1", ""),
        ("https://base.example:8443/v1", ""),
    ],
)
def test_the_openai_key_is_chosen_by_scheme_name_and_port(monkeypatch, address, expected):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://base.example/v1")
    assert openai_key(httpx.URL(address)) == expected


def test_openai_over_plain_http_is_refused_before_any_request():
    with pytest.raises(lab.LabError, match="no plain HTTP"):
        backend_for("openai:gpt-4o", "api.openai.com").check({})


def test_an_address_with_a_key_beside_it_gets_no_other(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    Path(".env").write_text(f"OPENAI_BASE_URL={server.url}")
    assert headers_sent(server)["Authorization"] == f"Bearer {KEY}"
    Path(".env").write_text(f"OPENAI_BASE_URL={server.url}\nOPENAI_API_KEY={OTHER_KEY}")
    assert headers_sent(server)["Authorization"] == f"Bearer {OTHER_KEY}"


def test_the_llama_key_stays_on_this_machine(monkeypatch):
    monkeypatch.setenv("LLAMA_API_KEY", KEY)
    assert llama_server_key(httpx.URL("http://localhost:8080")) == KEY
    assert llama_server_key(httpx.URL("http://gpu.example:8080")) == ""


def test_a_diagnosis_does_not_pass_on_the_key_that_a_client_took_from_the_environment(other, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    chat = ChatOpenAI(model="any", base_url=f"{other.url}/v1")
    found = lab.diagnose(chat, tools=lab.demo_tools(), say="Hello!", expect="no-call", samples=2)
    assert other.headers and KEY not in "".join(map(str, other.headers))
    assert "OPENAI_API_KEY" not in str(found.as_json())


@each_model
def test_a_redirect_is_not_followed(server, other, monkeypatch, model):
    monkeypatch.setenv("TOOLCALL_LAB_KEYS", f"{server.url}={KEY}")
    server.script = lambda body: Wire([], 307, {"Location": f"{other.url}/v1/chat/completions"})
    assert KEY in str(headers_sent(server, model)) and not other.headers


def test_a_dotenv_above_is_read_only_within_the_project(tmp_path, monkeypatch):
    notebooks = tmp_path / "project" / "notebooks"
    notebooks.mkdir(parents=True)
    monkeypatch.chdir(notebooks)
    (tmp_path / ".env").write_text(f"OPENAI_API_KEY={OTHER_KEY}")
    assert secret("OPENAI_API_KEY") == ""
    (notebooks.parent / "pyproject.toml").touch()
    assert secret("OPENAI_API_KEY") == ""
    (notebooks.parent / ".env").write_text(f"OPENAI_API_KEY={KEY}")
    assert secret("OPENAI_API_KEY") == KEY
    monkeypatch.setenv("HOME", str(notebooks.parent))
    assert secret("OPENAI_API_KEY") == ""


def test_the_search_tool_travels_without_its_key(monkeypatch):
    monkeypatch.setenv("SERPAPI_API_KEY", KEY)
    tools = ReactTools()
    assert tools.backend == "serpapi" and KEY.encode() not in pickle.dumps(tools)
