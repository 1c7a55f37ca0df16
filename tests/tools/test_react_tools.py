import json
import logging
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from toolcall_lab.agent.styles.action_input import bind_text_input
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call
from toolcall_lab.tools.execution import execute
from toolcall_lab.tools.making import collect_tools, schema_of
from toolcall_lab.tools.react_tools import KEY_VARIABLE, NO_RESULTS, Email, ReactTools

KEY = "made-up-test-key"


@pytest.fixture(autouse=True)
def no_real_key(monkeypatch, tmp_path):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / ".env").touch()  # ends the search through parent folders
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def serpapi():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.queries.append(parse_qs(urlsplit(self.path).query))
            if server.status:
                self.send_response(server.status)
                self.end_headers()
                self.wfile.write(server.body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.queries, server.status, server.body = [], 200, "{}"
        server.url = f"http://127.0.0.1:{server.server_port}/search"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def act(action, text, provider=None):
    tools = {made.name: made for made in collect_tools(provider or ReactTools("local"))}
    return execute(
        bind_text_input(Call(name=action, arguments={"input": text}), [*map(schema_of, tools.values())]), tools
    )


def test_names_and_parameters():
    assert [(made.name, list(made.args)) for made in collect_tools(ReactTools("local"))] == [
        ("Search", ["query"]),
        ("Calculator", ["expression"]),
        ("Send Email", ["to", "subject", "text"]),
    ]


@pytest.mark.parametrize(
    ("query", "facts"),
    [
        ("How tall is the Great Pyramid, in meters?", ["137 m", "146.5 m"]),
        ('"average height of humans"', ["1.7 m"]),
        ("distance from Earth to the Moon", ["384400"]),
        ("What is the height of a giraffe?", [NO_RESULTS]),
        ("", [NO_RESULTS]),
    ],
)
def test_local_search_puts_the_best_passage_first(query, facts):
    first = act("Search", query).content.splitlines()[0]
    assert all(fact in first for fact in facts)


def test_the_key_decides_the_backend(serpapi, tmp_path):
    assert ReactTools(endpoint=serpapi.url).backend == "local"
    with pytest.raises(LabError, match=KEY_VARIABLE):
        ReactTools("serpapi", endpoint=serpapi.url)
    with pytest.raises(LabError, match="auto, local or serpapi"):
        ReactTools("web", endpoint=serpapi.url)
    (tmp_path / ".env").write_text(f"{KEY_VARIABLE}={KEY}\n")
    assert ReactTools("local", endpoint=serpapi.url).backend == "local"
    assert act("Search", "a & b", ReactTools(endpoint=serpapi.url)).content == NO_RESULTS
    assert serpapi.queries == [{"engine": ["google"], "q": ["a & b"], "api_key": [KEY]}]


def test_web_results_and_logs_hide_the_key(serpapi, monkeypatch, caplog):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    caplog.set_level(logging.DEBUG)
    serpapi.body = json.dumps({"answer_box": {"answer": "137 m"}, "organic_results": [{"snippet": KEY}]})
    assert act("Search", "pyramid", ReactTools(endpoint=serpapi.url)).content == "137 m\n[hidden]"
    assert serpapi.url in caplog.text and KEY not in caplog.text


@pytest.mark.parametrize(("status", "body"), [(401, KEY), (200, KEY), (200, "[]"), (None, "")])
def test_web_failures_hide_the_key(serpapi, monkeypatch, status, body):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    serpapi.status, serpapi.body = status, body
    with pytest.raises(RuntimeError, match="SerpAPI") as failure:
        ReactTools(endpoint=serpapi.url).search("pyramid")
    assert KEY not in "".join(traceback.format_exception(failure.value))
    assert failure.value.__context__ is None


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("137 / ((1.77 + 1.63) / 2)", "80.58823529411765"),
        ('"2 + 2"', "4"),
        ("7", "7"),
        ("1 + 2^3 * 2", "17"),
        ("round(sqrt(2) * -pi, 2)", "-4.44"),
        ("factorial(5) % 7", "1"),
    ],
)
def test_calculator_answers(expression, answer):
    assert act("calculator", expression).content == answer


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("9**9**9", "too large"),
        ("pow(9, 9^9)", "too large"),
        ("9**999 * 9**999", "too large"),
        ("factorial(10**9)", "too large"),
        ("round(5, -10**9)", "too large"),
        ("1e308 * 10", "too large"),
        ("1 << 10**9", "only numbers"),
        ("10**9 * 'a'", "only numbers"),
        ("pi.real", "only numbers"),
        ("open(1)", "only numbers"),
        ("1,000 + 1", "only numbers"),
        ("(-8) ** 0.5", "not a real number"),
        ("1+" * 300 + "1", "longer than"),
        ("1 / 0", "zero"),
        ("137 m / 2", "syntax"),
    ],
)
def test_calculator_refuses(expression, reason):
    result = act("Calculator", expression)
    assert result.error == "tool-error" and reason in result.content


@pytest.mark.parametrize(
    ("record", "subject", "text"),
    [
        (
            '"a@example.com", "Height, in humans", "About 80.6, assuming an average height."',
            "Height, in humans",
            "About 80.6, assuming an average height.",
        ),
        ("a@example.com,Subject,Text, with commas", "Subject", "Text, with commas"),
    ],
)
def test_email_lands_in_the_outbox(record, subject, text):
    provider = ReactTools("local")
    assert act("send_email", record, provider).error is None
    assert provider.outbox == [Email(to="a@example.com", subject=subject, text=text)]


@pytest.mark.parametrize(
    ("record", "reason"), [("nobody, Subject, Text", "not an email address"), ("a@example.com, Hi", "text")]
)
def test_a_bad_email_is_reported_and_not_kept(record, reason):
    provider = ReactTools("local")
    result = act("Send Email", record, provider)
    assert result.error and reason in result.content and provider.outbox == []
