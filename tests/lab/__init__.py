"""Real Hive and Spark servers on loopback, and the loads on their reducers. See docs/lab.md."""

from . import cases, plans, tpcds, wide
from .engines import SERVERS
from .errors import LabError
from .loads import Join, Measurement, Side, Task, bars
from .server import USER, Server
from .variants import ASYNC_COMPILE, CUSTOM_AUTH, NOSASL, PASSWORD, RESTRICTED

__all__ = [
    "ASYNC_COMPILE",
    "CUSTOM_AUTH",
    "NOSASL",
    "PASSWORD",
    "RESTRICTED",
    "SERVERS",
    "USER",
    "Join",
    "LabError",
    "Measurement",
    "Server",
    "Side",
    "Task",
    "bars",
    "cases",
    "plans",
    "tpcds",
    "wide",
]
