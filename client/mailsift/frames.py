"""From a pandas frame to emails, and from their results back. Only this module needs pandas."""

from collections.abc import Iterator
from dataclasses import fields

import pandas as pd

from .records import Email, Result

_TEXT_COLUMNS = ("email", "text", "body")


def emails_of(frame: pd.DataFrame, text: str | None, subject: str | None) -> Iterator[Email]:
    texts = _column(frame, text, _TEXT_COLUMNS)
    if texts is None:
        raise ValueError("The frame has no column email, text or body. Name one with `text`.")
    subjects = _column(frame, subject, ("subject",)) or [""] * len(frame)
    return (Email(text=body, subject=line) for body, line in zip(texts, subjects, strict=True))


def with_results(frame: pd.DataFrame, results: list[Result], explain: bool) -> pd.DataFrame:
    """A column of the frame's own is never replaced: the result's gets a prefix instead."""
    scored = frame.copy()
    for name in (field.name for field in fields(Result)):
        if name != "id" and (explain or name != "terms"):
            column = name
            while column in scored.columns:
                column = f"mailsift_{column}"
            scored[column] = [getattr(result, name) for result in results]
    return scored


def _column(frame: pd.DataFrame, given: str | None, usual: tuple[str, ...]) -> list[str] | None:
    if given is None:
        found = [name for name in frame.columns if str(name).lower() in usual]
    elif not (found := [name for name in frame.columns if name == given]):
        raise ValueError(f"The frame has no column {given}.")
    if len(found) > 1:
        raise ValueError(f"The frame has the columns {' and '.join(found)}. Name the one to use.")
    return [_text(cell) for cell in frame[found[0]]] if found else None


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return "" if pd.isna(cell) is True else str(cell)
