"""What the package raises. A negative verdict is a result, and raises nothing."""


class Error(Exception):
    """The input was bad, or the command could not run."""

    __module__ = "ringfence"


class Timeout(Error):
    """Python code did not answer in time, which does not make it wrong."""

    __module__ = "ringfence"
