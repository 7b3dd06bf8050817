"""The measurements in docs/forms.md. Each module's `report` yields its lines for one server."""

from pyhive.exc import OperationalError  # type: ignore[import-untyped, unused-ignore]


def refusal(error: OperationalError) -> str:
    """The start of the server's message."""
    return "refused: " + " ".join(error.args[0].status.errorMessage.split())[:200]
