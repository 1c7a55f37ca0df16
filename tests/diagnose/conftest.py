"""A diagnosis of the scripted server, which is healthy until a test plants a fault."""

import pytest

import toolcall_lab as lab
from diagnose.tide_tool import TIDE, healthy


@pytest.fixture
def diagnose(server):
    server.script = healthy
    return lambda *request, model="model", tools=(TIDE,), **more: lab.diagnose(
        model, tools, *request, host=server.url, **more
    )
