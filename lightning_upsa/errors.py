"""The one error that users are meant to read."""


class UpsaError(Exception):
    """Bad input. The message is one line that names the cause and the fix."""
