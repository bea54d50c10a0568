"""The error that bad input raises."""


class InputError(Exception):
    """Something the user can put right. The message is one line, names the cause, quotes no mail."""
