import pytest

import lab
from harness.program import Proxy
from harness.sessions import script


# A server's tests stay in one worker, which starts it once.
@pytest.fixture(
    scope="session", params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in lab.SERVERS]
)
def server(request):
    """Has the three-table case in `default`, and the small tables with awkward rows in `traps`."""
    with lab.Server.start(request.param) as server:
        lab.cases.load_three_table(server)
        server.execute("create database traps", "use traps", *script("schema.sql"), *script("data.sql"))
        yield server


@pytest.fixture
def proxy(server):
    with Proxy(server.port) as proxy:
        yield proxy
