"""Readers of the engines' event files, which hold one JSON object a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Event = dict[str, Any]


def end_of(folder: Path) -> dict[Path, int]:
    """Where the last whole line of each file ends."""
    return {path: _last_line_end(path) for path in _files(folder)}


def read(folder: Path, start: dict[Path, int]) -> Iterator[Event]:
    """The events written since `end_of` returned `start`."""
    for path in _files(folder):
        with path.open("rb") as file:
            file.seek(start.get(path, 0))
            yield from (json.loads(line) for line in file if line.endswith(b"\n"))


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix != ".crc")


def _last_line_end(path: Path) -> int:
    return path.read_bytes().rfind(b"\n") + 1
