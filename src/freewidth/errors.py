"""The exceptions that callers are meant to catch."""

from typing import Any


class InputError(ValueError):
    """The data or an option is unusable. The message names the cause and the remedy."""

    with_flags = ""  # the message for the command, once the API has put keywords in it


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a solve. `result` holds what was known by then, with honest verdicts."""

    def __init__(self, result: Any) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "stopped early; what is known is in this exception's `result`"
