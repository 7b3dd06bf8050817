"""The folder outside the checkout that holds downloads, generated data and running servers."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

SOURCE = Path(__file__).parent
ROOT = Path(
    os.environ.get("UNSKEW_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "unskew")
).absolute()


def digest(*parts: Path | str) -> str:
    """A short name for the content of these files and strings."""
    content = b"\0".join(part.read_bytes() if isinstance(part, Path) else part.encode() for part in parts)
    return hashlib.sha256(content).hexdigest()[:12]


def entry(name: str, fill: Callable[[Path], None]) -> Path:
    """The folder `name`, filled on first use. Other processes see all of it or none."""
    folder = ROOT / name
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder
