"""Reviewers' names and roles, and the tokens that prove them when the server is locked."""

import hashlib
import secrets
from typing import Literal

from review.storage import log
from review.storage.matter import Matter
from sources.errors import InputError

LONGEST_NAME = 80

Role = Literal["reviewer", "lead"]


def checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"A reviewer's name is 1 to {LONGEST_NAME} printable characters.")
    return name


def issue(matter: Matter, by: str, name: str, role: Role = "reviewer") -> str:
    """A new token, which ends any earlier one of that name. The matter keeps only its hash."""
    name, token = checked(name), f"ms_{secrets.token_urlsafe(32)}"
    with matter.writing():
        matter.run("REPLACE INTO tokens VALUES (?, ?, ?)", [name, digest_of(token), role])
        action = log.begin(matter, by, "setup")
        action.record(None, "token", None, name)
        action.record(None, "role", None, f"{name}: {role}")
    return token


def revoke(matter: Matter, by: str, name: str) -> None:
    name = checked(name)
    with matter.writing():
        if not matter.run("DELETE FROM tokens WHERE reviewer = ?", [name]).rowcount:
            raise InputError(f"{name} has no token.")
        log.begin(matter, by, "setup").record(None, "token", name, None)


def holder(matter: Matter, digest: bytes) -> tuple[str, Role] | None:
    sql = "SELECT reviewer, role FROM tokens WHERE digest = ?"
    row = matter.run(sql, [digest]).fetchone()
    return (row["reviewer"], row["role"]) if row else None


def digest_of(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
