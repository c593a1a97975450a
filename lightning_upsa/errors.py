"""The one error that users are meant to read."""


class UpsaError(Exception):
    """Bad input. The message is one line that names the cause and the fix."""

    status = 1  # with which the command exits


class Unavailable(UpsaError):
    """The work could not be done, through no fault of the input: a model did not load, or an endpoint refused."""


class NotChecked(UpsaError):
    """`correct --check` could not read all of its input."""

    status = 2


class Untrained(UpsaError):
    """The run lacks a model that the config asks for. Rewriting never trains: its caller decides."""

    def __init__(self, part: str) -> None:
        super().__init__(f"the run has no {part} model yet: train it with `upsa train-lm` or `upsa train-guide`")
        self.part = part
