"""The package's errors and warnings. A failed expectation or a stall is a result, not an error."""


class WeftError(Exception):
    """The program cannot be started, or ended without a result."""


class InputError(WeftError, ValueError):
    """Bad input. The message says where the input is, what is wrong and how to correct it."""


class WeftWarning(UserWarning):
    """A warning from the program, such as that a lossless priority can drop packets."""
