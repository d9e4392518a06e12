"""What goes wrong. A failed expectation or a stall does not: it is a result."""


class WeftError(Exception):
    """The program cannot be started, or ended without a result."""


class InputError(WeftError, ValueError):
    """Bad input. The message has its place, its cause and a remedy."""


class WeftWarning(UserWarning):
    """What the program warns of, such as a lossless priority that can drop."""
