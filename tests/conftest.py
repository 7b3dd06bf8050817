import pytest

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption("--regenerate", action="store_true", help="rewrite the expectations in tests/rules")
