"""On real servers: a rewrite that does not compile gives way, and a statement that ran is not repeated."""

import pytest

from harness.client import Client
from harness.fail_open import check_fails_open
from harness.scripted import State
from harness.sessions import ON, SMALL_JOIN


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "sync"])
def test_the_original_runs(server, proxy, is_async):
    check_fails_open(server, proxy, is_async)


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "sync"])
def test_an_error_in_the_users_text_is_the_servers_own(server, proxy, is_async):
    def error(port, configuration):
        with Client(port) as client:
            response = client.execute(
                client.open(configuration), SMALL_JOIN.replace("label", "lable"), runAsync=is_async
            )
            status = response.status if response.status.statusCode else client.wait(response.operationHandle)
            return status.sqlState, status.errorCode, status.errorMessage.split("\n")[0]

    assert error(proxy.port, ON) == error(server.port, {})
    assert "rewrite-rejected" in proxy.log


def test_a_rewrite_that_fails_while_running_is_not_followed_by_the_original(server, proxy):
    sql = SMALL_JOIN.replace("select", "select assert_true(cd.id < 0) is null as never,")
    with Client(proxy.port) as client:
        assert client.wait(client.start(client.open(ON), sql)).operationState == State.ERROR_STATE
    assert "rewritten: " in proxy.log
    assert "rewrite-rejected" not in proxy.log
