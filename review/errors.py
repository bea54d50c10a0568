"""The ways in which a matter refuses, told apart so that HTTP can give each its status."""

from sources.errors import InputError


class NotFoundError(InputError):
    """No such email or attachment."""


class ConflictError(InputError):
    """The matter is not in the state that the caller saw or needs. Nothing was changed."""


class StorageError(InputError):
    """The matter's file could not be read or written. What was saved before is untouched."""


class UninspectedError(InputError):
    """Mail that was not read whole was called non-responsive with no look at its originals."""
