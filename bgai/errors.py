"""The errors that a user can cause. The command line prints each as one line."""


class BgaiError(Exception):
    """Something went wrong that the message explains in full."""


class InputError(BgaiError, ValueError):
    """A value, text or file that cannot be used."""


class PositionError(InputError):
    """A board that no game of backgammon can have."""
