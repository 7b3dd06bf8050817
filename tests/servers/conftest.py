import zlib
from collections import defaultdict

import pytest

import lab
from harness.program import ForcingProxy
from harness.sessions import script


def pytest_configure(config):
    config.addinivalue_line("markers", "only_on(*servers): the test is for these servers alone")
    config.addinivalue_line("markers", "sampled: without --thorough, the test runs on one of its servers")
    config.addinivalue_line("markers", "thorough: the test runs only with --thorough")


def sample(items):
    """Which server a test gets depends on its name alone, so that a failure repeats."""
    peers = defaultdict(list)
    for item in items:
        if item.get_closest_marker("sampled"):
            peers[item.name.replace(item.callspec.params["server"], "", 1)].append(item)
    chosen = {group[zlib.crc32(name.encode()) % len(group)] for name, group in peers.items()}
    return [item for item in items if item in chosen or not item.get_closest_marker("sampled")]


def pytest_collection_modifyitems(config, items):
    def applies(item):
        return all(item.callspec.params["server"] in mark.args for mark in item.iter_markers("only_on"))

    items[:] = filter(applies, items)
    if not config.getoption("--thorough"):
        items[:] = sample([item for item in items if not item.get_closest_marker("thorough")])


@pytest.fixture(scope="session")
def rows(pytestconfig):
    """In each table of the three-table case."""
    return 1_000_000 if pytestconfig.getoption("--thorough") else 100_000


# A server's tests stay in one worker, which starts it once.
@pytest.fixture(
    scope="session", params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in lab.SERVERS]
)
def server(request, rows):
    """Has the three-table case in `default`, and the small tables with awkward rows in `traps`."""
    with lab.Server.start(request.param, small_data=rows < 1_000_000) as server:
        lab.cases.load_three_table(server, rows)
        server.execute("create database traps", "use traps", *script("schema.sql"), *script("data.sql"))
        yield server


@pytest.fixture(scope="session")
def chain(server):
    lab.cases.load_chain(server, database="chain")
    return "chain"


@pytest.fixture(scope="session")
def steps(server):
    lab.cases.load_three_table(server, 50_000, step=1000, database="steps")
    return "steps"


@pytest.fixture(scope="session")
def wide(server):
    lab.wide.load_tables(server, database="wide")
    return "wide"


@pytest.fixture
def proxy(server):
    with ForcingProxy(server.port) as proxy:
        yield proxy
