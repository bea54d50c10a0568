"""The errors that bad input raises."""


class InputError(Exception):
    """Something the user can put right. Its one line names the cause, and quotes no mail."""


class UnreadableError(Exception):
    """Content that cannot be read. The message is the reason on its record, and quotes no mail."""


class LockedError(UnreadableError):
    """A file that needs a password, and that none of those given will open."""

    def __init__(self) -> None:
        super().__init__("encrypted")


def reason_for(error: Exception) -> str:
    """Why reading failed. A library's own message may quote mail, so it is never passed on."""
    if isinstance(error, UnreadableError | InputError):
        return str(error)
    if isinstance(error, EOFError):
        return "the file is cut short"
    if isinstance(error, RecursionError | MemoryError):
        return "too deeply nested or too large to read"
    if isinstance(error, OSError) and error.errno and error.strerror:
        return error.strerror.lower()
    return "damaged"


def missing_extra(extra: str) -> UnreadableError:
    return UnreadableError(
        f"needs the {extra} extra: in Mailsift's folder, run `uv sync --extra {extra}` "
        f"or `pip install '.[{extra}]'`"
    )
