"""The lab's one exception."""


class LabError(RuntimeError):
    """A server could not be fetched, started or measured."""
