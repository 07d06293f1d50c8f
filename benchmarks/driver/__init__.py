"""The code behind benchmarks/compare."""


class Failure(Exception):
    """A problem that is reported to the user as one message, with no traceback."""
