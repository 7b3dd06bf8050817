"""The command line of scripts/lab."""

import argparse
import os
import sys
from collections.abc import Callable

from . import cases, engines, registry
from .engines import SERVERS
from .errors import LabError
from .forms import labels, measure, salts
from .loads import bars
from .server import Server


def _fetch(name: str) -> None:
    engines.engine(name).fetch()


def _start(name: str) -> None:
    registry.start(name)
    _status(name)


def _status(name: str) -> None:
    server = registry.find(name)
    print(
        f"{name}: {server.url()}  pid {server.pid}  log {server.log_path}" if server else f"{name}: stopped"
    )


def _loads(name: str) -> None:
    with Server.start(name) as server:
        cases.load_three_table(server)
        with server.measure() as measurement:
            server.execute(f"create table result as {cases.THREE_TABLE}")
        print(f"{server.engine.version}\n\n{cases.THREE_TABLE}\n")
    for join in measurement.joins:
        for side in join.sides:
            tables = ", ".join(sorted(side.tables))
            print(f"{join.name}, rows of {tables}: {side.skew:.2f} times an even share\n{bars(side)}\n")


def _forms(name: str) -> None:
    with Server.start(name) as server:
        print(f"# {server.engine.version}")
        for section in (labels, salts, measure):
            for line in section.report(server):
                print(line, flush=True)


def _beeline(args: list[str]) -> None:
    name = args.pop(0) if args and args[0] in SERVERS else SERVERS[0]
    server = registry.find(name)
    if not server:
        raise LabError(f"{name} is not running; run: scripts/lab start {name}")
    url = server.url()
    if "-u" in args[:-1]:
        at = args.index("-u")
        url, args[at : at + 2] = args[at + 1], []
    command, environment = server.beeline_command(url, *args)
    os.execve(command[0], command, environment)


# Each command's action, its servers when none is named, and its help.
_COMMANDS: dict[str, tuple[Callable[[str], None], tuple[str, ...], str]] = {
    "fetch": (_fetch, SERVERS, "download servers into the cache"),
    "start": (_start, SERVERS[:1], "start servers and leave them running"),
    "stop": (registry.stop, SERVERS, "stop them and delete their data"),
    "status": (_status, SERVERS, "show their URLs and logs"),
    "loads": (_loads, SERVERS[:1], "draw the reducer loads of the three-table case"),
    "forms": (_forms, SERVERS, "measure the ways to spell each rewrite"),
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="scripts/lab", epilog=f"servers: {', '.join(SERVERS)}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command, (_, default, text) in _COMMANDS.items():
        subparser = commands.add_parser(command, help=text, description=text)
        subparser.add_argument("servers", nargs="*", metavar="SERVER", help=f"default: {' '.join(default)}")
    commands.add_parser("beeline", help="[SERVER] [ARG...]: run a started server's beeline")
    try:
        if argv[:1] == ["beeline"]:
            _beeline(argv[1:])
        args = parser.parse_args(argv)
        action, default, _ = _COMMANDS[args.command]
        for engine in [engines.engine(name) for name in args.servers or default]:
            action(engine.name)
    except LabError as error:
        print(f"lab: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
