"""The full-text index: what goes into it, and how plain text becomes a query that cannot fail."""

import re
import unicodedata

from sources.record import Email

LONGEST_QUERY = 1_000

_INVISIBLE = re.compile("[\xad\u200b-\u200f\u2060\ufeff]")
# These scripts put no space between words, so each character is indexed as a word.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_PIECE = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]|(\S+))')
_HEAD = re.compile(rb"(?:[^\r\n][^\n]*\n)*+")
_OTHER_PEOPLE = re.compile(
    rb"^(?:(?:x-|resent-|x-original-)(?:from|to|cc|bcc|sender)|sender|reply-to|delivered-to):"
    rb"(.*(?:\n[ \t].*)*)",
    re.IGNORECASE | re.MULTILINE,
)


def indexed(email: Email) -> tuple[str, str, str]:
    """The email's people, subject and text."""
    people = [email.sender, *email.to, *email.cc, *email.bcc]
    # These headers are produced with the original, and may be the only ones to name a lawyer.
    if email.original and (head := _HEAD.match(email.original)):
        people += [each.decode(errors="replace") for each in _OTHER_PEOPLE.findall(head[0])]
    return _plain("\n".join(people)), _plain(email.subject), _plain(email.content)


def phrase(text: str) -> str:
    """Matches these words in this order, whatever their case, accents and punctuation."""
    return '"' + re.sub('["\0]', " ", _plain(text)) + '"'


def has_word(text: str) -> bool:
    return any(character.isalnum() for character in text)


def query(text: str) -> str | None:
    """All the words and "phrases"; `word*` is a prefix, `-word` excludes, `OR` joins neighbours.

    None if the text has no word to look for.
    """
    wanted: list[list[str]] = []
    unwanted: list[str] = []
    either = False
    for minus, quoted, word in _PIECE.findall(text):
        if word in ("OR", "AND") and wanted and not minus:
            either = word == "OR"
        elif has_word(quoted or word):
            piece = phrase(quoted or word) + ("*" if word.endswith("*") else "")
            if minus:
                unwanted.append(piece)
            elif either:
                wanted[-1].append(piece)
            else:
                wanted.append([piece])
            either = False
    if not wanted:
        return None
    found = " AND ".join(f"({' OR '.join(choices)})" for choices in wanted)
    return f"({found}) NOT ({' OR '.join(unwanted)})" if unwanted else found


def _plain(text: str) -> str:
    if text.isascii():
        return text
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return _UNSPACED.sub(r" \g<0> ", text).encode(errors="replace").decode()
