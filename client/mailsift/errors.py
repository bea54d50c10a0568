"""What the client raises when the service cannot help."""


class MailsiftError(Exception):
    """The base of the client's errors."""


class UnreachableError(MailsiftError):
    """No reply came, however often the client tried."""


class RefusedError(MailsiftError):
    """The service answered with an error. `code` is stable, and `detail` is for people."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status = status
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"


class ModelChangedError(RefusedError):
    """The service is not serving the model that was asked for."""
