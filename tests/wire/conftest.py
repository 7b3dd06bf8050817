import pytest

from harness.client import Client
from harness.program import ForcingProxy
from harness.scripted import ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def proxy(server):
    with ForcingProxy(server.port) as proxy:
        yield proxy


@pytest.fixture
def client(proxy):
    with Client(proxy.port) as client:
        yield client
