"""Which column types can be made into a salt."""

from collections.abc import Iterator

from pyhive.exc import OperationalError  # type: ignore[import-untyped, unused-ignore]

from ..server import Server
from . import refusal

_VALUES = {
    "map": "map('k', 1)",
    "array": "array(1)",
    "struct": "named_struct('f', 1)",
    "binary": "cast('b' AS binary)",
}
_SALTS = ("hash(cast({} AS string))", "hash({})")


def report(server: Server) -> Iterator[str]:
    columns = ", ".join(f"{value} AS a_{kind}" for kind, value in _VALUES.items())
    server.execute(f"create table salts as select {columns}")
    yield "\n## salts"
    for salt in (form.format(f"a_{kind}") for form in _SALTS for kind in _VALUES):
        try:
            server.execute(f"select {salt} from salts")
            text = "runs"
        except OperationalError as error:
            text = refusal(error)
        yield f"{salt:<36}{text}"
