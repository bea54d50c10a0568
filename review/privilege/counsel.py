"""The list of counsel, and the mail that mentions anyone on it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from review.storage import log, words
from review.storage.matter import Matter
from sources.charsets import decode, valid
from sources.errors import InputError

MOST_TERMS = 2_000
LONGEST_TERM = 200

_ADDRESS = re.compile(r"(?<![^\s<>(),\"])[^\s<>(),\"]*@[^\s<>(),\"]+")
_DOMAIN = re.compile(r"(?:https?://)?(?:www\.|\*\.)?((?:[\w-]+\.)+\w{2,})/?")
_FILE_SUFFIXES = (".txt", ".csv", ".tsv", ".xlsx", ".docx")
_TITLES = frozenset(
    ["mr", "mrs", "ms", "dr", "esq", "jr", "sr", "ii", "iii", "qc", "kc", "llp", "llc", "pc", "and"]
)


def terms(matter: Matter) -> dict[str, int]:
    """Each name, address and domain, with the number of emails that mention it."""
    found = dict(matter.run("SELECT term, count(*) FROM mentions GROUP BY term").fetchall())
    return {term: found.get(term, 0) for term in _listed(matter)}


def add(matter: Matter, reviewer: str, entries: Iterable[str]) -> None:
    with matter.writing():
        _save(matter, reviewer, [*_listed(matter), *parse(entries)])


def replace(matter: Matter, reviewer: str, entries: Iterable[str]) -> None:
    with matter.writing():
        _save(matter, reviewer, parse(entries))


def edit(matter: Matter, reviewer: str, before: Iterable[str], after: Iterable[str]) -> None:
    """Apply the difference between two lists, leaving alone what someone else added meanwhile."""
    wanted = parse(after)
    removed = set(parse(before)) - set(wanted)
    with matter.writing():
        _save(matter, reviewer, [term for term in _listed(matter) if term not in removed] + wanted)


def behind(matter: Matter) -> bool:
    return bool(matter.value("SELECT 1 FROM counsel WHERE searched < ?", [matter.size()]))


def catch_up(matter: Matter) -> None:
    """Look for each term in the mail that it has not been tried on."""
    for term in _listed(matter):
        with matter.writing():
            searched = matter.value("SELECT searched FROM counsel WHERE term = ?", [term])
            if searched is not None and searched < matter.size():
                matter.run(
                    "INSERT INTO mentions SELECT rowid, ? FROM words "
                    "WHERE words MATCH ? AND rowid > ?",
                    [term, _query(term), searched],
                )
                matter.run("UPDATE counsel SET searched = ? WHERE term = ?", [matter.size(), term])


def read_entries(entries: Iterable[str]) -> list[str]:
    """As `parse`, where an entry may also name a text file of them."""
    return parse(map(_text_of, entries))


def _text_of(entry: str) -> str:
    path = Path(entry)
    # Taken for a domain, a file's name would match nothing, and privileged mail would go out.
    if path.suffix.lower() in _FILE_SUFFIXES or (len(entry) <= LONGEST_TERM and path.is_file()):
        text = decode(path.read_bytes())
        if "\0" in text or not words.has_word(text):
            raise InputError(f"{path} is not a text file with one of counsel on each line.")
        return text
    return entry


def parse(entries: Iterable[str]) -> list[str]:
    """Single names, addresses and domains, from lists as people type and paste them."""
    found: list[str] = []
    for entry in entries:
        for line in re.split(r"[;\t\r\n]", valid(entry)):
            if len(line) > 50 * LONGEST_TERM:
                raise InputError("A line of the counsel list is too long. Put one name on each.")
            found += _split(line)
    if len(found) > MOST_TERMS or any(len(term) > LONGEST_TERM for term in found):
        raise InputError(
            f"A counsel list may have {MOST_TERMS:,} entries of {LONGEST_TERM} characters each."
        )
    return found


def _split(line: str) -> Iterator[str]:
    yield from (address.strip("*@.'") for address in _ADDRESS.findall(line))
    names = []
    for piece in re.split(r"[,<>()]", _ADDRESS.sub(",", line).replace('"', "")):
        yield from filter(None, map(_domain, piece.split()))
        name = " ".join(word for word in piece.split() if not _domain(word))
        if _name_words(name):
            names.append(name)
    if len(names) == 2 and len(_name_words(names[0])) == 1:
        yield f"{names[1]} {names[0]}"
    else:
        yield from names


def _domain(word: str) -> str | None:
    found = _DOMAIN.fullmatch(word)
    # J.R.Ewing is a name.
    return found[1] if found and not re.match(r"[A-Z]\.", word) else None


def _name_words(name: str) -> list[str]:
    """Without titles, and without initials if anything else is left."""
    parts = [part for part in re.split(r"[\s.]+", name) if words.has_word(part)]
    parts = [part for part in parts if part.casefold() not in _TITLES]
    return [part for part in parts if len(part) > 1] or parts


def _query(term: str) -> str:
    """Errs towards matching, since a false match costs a look and a missed one the privilege."""
    if "@" in term:
        # Quoted headers often show the name without the address.
        name = re.fullmatch(r"([^\W\d_]{2,})[._](?:\w\.)?([^\W\d_]{2,})", term.partition("@")[0])
        return words.phrase(term) + (f" OR {_query(' '.join(name.groups()))}" if name else "")
    if _domain(term):
        return words.phrase(term)
    parts = _name_words(term)
    if len(parts) < 2:
        return words.phrase(" ".join(parts))
    first, last = parts[0], parts[-1]
    # Any order and a middle name match. So does each half of "Jane Doe and John Roe".
    pairs = dict.fromkeys([(first, last), *pairwise(parts)])
    forms = [f"NEAR({words.phrase(a)} {words.phrase(b)}, {len(parts)})" for a, b in pairs]
    mailboxes = (re.sub(r"\W", "", start + last) for start in (first[0], first))
    return " OR ".join(forms + [words.phrase(name) for name in mailboxes if len(name) > 3])


def _listed(matter: Matter) -> list[str]:
    return matter.column("SELECT term FROM counsel ORDER BY rowid")


def _save(matter: Matter, reviewer: str, wanted: list[str]) -> None:
    earlier = _listed(matter)
    wanted = [term for term in dict.fromkeys(wanted) if words.has_word(term)]
    if set(wanted) == set(earlier):
        return
    log.begin(matter, reviewer, "setup").record(
        None, "counsel", "; ".join(earlier), "; ".join(wanted)
    )
    matter.run_many("DELETE FROM counsel WHERE term = ?", [[t] for t in earlier if t not in wanted])
    new = [term for term in wanted if term not in earlier]
    matter.run_many("INSERT INTO counsel (term) VALUES (?)", [[term] for term in new])
    catch_up(matter)
