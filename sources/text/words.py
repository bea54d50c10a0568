"""Compares two versions of a text by their words, so that what only one of them says is kept."""

import re

_WORD = re.compile(r"\w+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def with_new_lines(text: str, version: str, also_known: str = "") -> str:
    """The text, and the lines of another version that have words which it lacks.

    Words in `also_known` do not count as new.
    """
    if not (text.strip() or also_known):
        return version
    if not version:
        return text
    # Most lines stand in both, and finding words is slow.
    same = set(text.splitlines())
    lines = [line for line in version.splitlines() if line not in same]
    known = set(words(f"{text}\n{also_known}")) if lines else set()
    new = [line for line in lines if not known.issuperset(words(line))]
    return "\n".join([text.rstrip(), *new])


def lines_not_in(known: str, text: str) -> str:
    """The lines of the text whose words do not stand in `known` in the same order."""
    said = f" {' '.join(words(known))} "
    lines = (line for line in text.split("\n") if words(line))
    return "\n".join(line for line in lines if f" {' '.join(words(line))} " not in said)
