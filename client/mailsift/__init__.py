"""Scores email on a Mailsift service."""

from .client import Client
from .errors import MailsiftError, ModelChangedError, RefusedError, UnreachableError
from .records import Email, Options, Result, TableOptions

__all__ = [
    "Client",
    "Email",
    "MailsiftError",
    "ModelChangedError",
    "Options",
    "RefusedError",
    "Result",
    "TableOptions",
    "UnreachableError",
]
