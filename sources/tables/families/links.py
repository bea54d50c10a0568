"""What a row of a load file says about its family."""

import re
from functools import lru_cache
from typing import NamedTuple

from sources.tables.sheets import Header, plain_name

_BEGIN, _END = "(beg|begin|beginning|start|first)", "(end|ending|last)"
_NUMBERING = "(prod|production|bates|controlnumber|control|doc|document|id|no|num|number)*"
_FAMILY = "(att|attach|attachments?|family|fam|group)"
_CHILDREN = "(attach|attachments?|child|children)"
_ID = "(ids?|bates|(control|bates)?(numbers|nos)|controlnumber|batesnumber|begbates|begdocs?)"


def _either_order(first: str, second: str) -> str:
    return f"{_NUMBERING}({first}{_NUMBERING}{second}|{second}{_NUMBERING}{first}){_NUMBERING}"


# Each is matched against a name in lower case with nothing between its words.
_COLUMNS = {
    "ids": f"id|doc(ument)?id|control(number|no)|bates(number|no)?|{_either_order(_BEGIN, '')}",
    "ends": _either_order(_END, ""),
    "pages": "(page|pg)count|pages|num(berof)?pages",
    "parents": f"{_NUMBERING}parent{_BEGIN}?{_NUMBERING}{_BEGIN}?|attachedto|attach(ment)?parentid",
    "groups": f"(family(group)?|group)(identifier|{_NUMBERING})",
    "firsts": _either_order(_BEGIN, _FAMILY),
    "lasts": _either_order(_END, _FAMILY),
    "ranges": f"{_NUMBERING}{_FAMILY}{_NUMBERING}range",
    "lists": f"{_CHILDREN}(doc|document)?{_ID}",
    "counts": f"{_CHILDREN}count|(num|number|no)(of)?(attach|attachments|children)",
    "names": "attach(ment)?(file)?(names?|list)",
    "kinds": "(record|doc|document|item|file)(type|kind)|parentorattachment|parentchild",
}
# These alone do not show families: in other tables a parent is the message that one answers.
_VAGUE = re.compile(r"parent(id)?|group(id|no|num|number)?|family")
_PLATFORM_ID = re.compile(r"doc(ument)?id")
_NOTHING = {"", "0", "-", "-1", "n/a", "na", "none", "null", "nan", "no", "yes", "true", "false"}
_DIGITS = re.compile(r"[0-9]+")
_COUNT = re.compile(r"[0-9]{1,9}(\.[0-9]*)?([eE]\+?0*[0-9])?")
_UP_TO = re.compile(r"(?<=\d) ?(?:[-\u2013\u2014]|to) ?(?=\D)")
_ATTACHMENT_KIND = re.compile(r"(?i)attach(ment)?\b|^child")
_WIDTH = 20
"""Every number in a key is padded to so many digits."""


class LinkColumns(NamedTuple):
    """The positions of the columns that say something of a row's family."""

    ids: tuple[int, ...]
    ends: tuple[int, ...]
    pages: tuple[int, ...]
    parents: tuple[int, ...]
    groups: tuple[int, ...]
    firsts: tuple[int, ...]
    lasts: tuple[int, ...]
    ranges: tuple[int, ...]
    lists: tuple[int, ...]
    counts: tuple[int, ...]
    names: tuple[int, ...]
    kinds: tuple[int, ...]

    @property
    def ties(self) -> tuple[int, ...]:
        return self.parents + self.groups + self.firsts + self.ranges + self.lists

    @property
    def are_used(self) -> bool:
        return bool(self.ties or self.counts or self.names)


class Links(NamedTuple):
    """The ids and numbers in one row. Every id is in the form that `key` gives."""

    ids: tuple[str, ...] = ()
    """A row may have a control number and a Bates number, and be named by either."""
    ends: tuple[str, ...] = ()
    pages: int = 0
    parents: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    """Values that the whole family shares. One may be the id of its top row."""
    ranges: tuple[tuple[str, str], ...] = ()
    children: tuple[str, ...] = ()
    attachments: int = 0
    """How many the row says that it has."""
    is_attachment: bool = False
    heads: tuple[str, ...] = ()
    """What may be its parent's id, as the row spells it."""


def link_columns(header: Header, own_id: int | None, load_file: bool) -> LinkColumns:
    names = [plain_name(name) for name in header]
    found = {
        part: tuple(index for index, name in enumerate(names) if re.fullmatch(pattern, name))
        for part, pattern in _COLUMNS.items()
    }
    # "Group" is as often a department as a family, and "Start" a time.
    for part, vague in (("groups", "group"), ("ids", _BEGIN), ("ends", _END)):
        found[part] = tuple(i for i in found[part] if not re.fullmatch(vague, names[i]))
    found["ids"] = tuple(dict.fromkeys([*([] if own_id is None else [own_id]), *found["ids"]]))
    columns = LinkColumns(**found)
    if load_file or not all(_VAGUE.fullmatch(names[index]) for index in columns.ties):
        return columns
    if columns.ties and any(map(_PLATFORM_ID.fullmatch, names)):
        return columns
    return columns._replace(parents=(), groups=(), counts=(), names=())


def links_of(columns: LinkColumns, cells: list[str]) -> Links:
    def values(indexes: tuple[int, ...]) -> list[str]:
        if not indexes:
            return []
        return [value for i in indexes if (value := cells[i].strip()).lower() not in _NOTHING]

    ids = tuple([id for index in columns.ids if (id := key(cells[index]))])
    firsts, groups, written_ranges = map(values, (columns.firsts, columns.groups, columns.ranges))
    listed = [each for value in values(columns.lists) for each in _listed(value)]
    ranges = _ranges(firsts, values(columns.lasts), written_ranges, listed)
    parents = values(columns.parents)
    heads = [*parents, *firsts, *groups]
    heads += [_UP_TO.split(value, maxsplit=1)[0] for value in written_ranges]
    if len(parents) < len(columns.parents):
        # A parent of 0 is none, unless the rows are numbered from there.
        parents = [cells[i] for i in columns.parents if cells[i].strip() in ("0", *parents)]
    counts, names = values(columns.counts), values(columns.names)
    named = max([value.strip(";").count(";") + 1 for value in names]) if names else 0
    return Links(
        ids=ids,
        ends=tuple(map(key, values(columns.ends))),
        pages=_largest(values(columns.pages)),
        parents=tuple([parent for parent in map(key, parents) if parent not in ids]),
        groups=tuple(map(key, groups)),
        ranges=ranges,
        children=tuple([first for first, last in listed if first == last and first not in ids]),
        attachments=_largest(counts) if counts else named,
        is_attachment=any(map(_ATTACHMENT_KIND.search, values(columns.kinds))),
        heads=tuple(heads),
    )


def _ranges(
    firsts: list[str], lasts: list[str], written: list[str], listed: list[tuple[str, str]]
) -> tuple[tuple[str, str], ...]:
    """The ranges that a row gives: in two columns, written in one, or in its list of children."""
    starts = list(map(key, firsts))
    found = [(start, end) for start in starts for end in map(key, lasts) if _is_range(start, end)]
    found += [each for value in written for each in _listed(value)]
    found += [(first, last) for first, last in listed if first != last]
    # With no end, a range still says where its family starts.
    known = {first for first, _ in found}
    found += [(start, start) for start in starts if start not in known]
    return tuple(dict.fromkeys(found))


def _largest(values: list[str]) -> int:
    numbers = [int(float(value)) for value in values if _COUNT.fullmatch(value)]
    return max(numbers) if numbers else 0


@lru_cache(maxsize=1024)
def key(id: str) -> str:
    """An id in a form that sorts in Bates order, whatever its letter case, spaces and zeros."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(_WIDTH), "".join(id.casefold().split()))


@lru_cache(maxsize=1024)
def stem_and_number(key: str) -> tuple[str, int]:
    """A key split before its last number, or whole and with 0 if it ends in none."""
    tail = key[-_WIDTH:]
    return (key[:-_WIDTH], int(tail)) if _DIGITS.fullmatch(tail) else (key, 0)


@lru_cache(maxsize=1024)
def prefix(key: str) -> str:
    """The letters before its first number."""
    return _DIGITS.split(key, maxsplit=1)[0]


def _is_range(first: str, last: str) -> bool:
    return prefix(first) == prefix(last) != first and first <= last


def _listed(value: str) -> list[tuple[str, str]]:
    """The ids in a list, each as a range: "A2; A3 - A5"."""
    found = []
    for entry in filter(str.strip, re.split(r"[;,|\n®]", value)):
        words = [key(word) for word in entry.split()]
        if len(words) > 1 and all(prefix(word) == prefix(words[0]) != word for word in words):
            found += [(word, word) for word in words]
            continue
        dashes = re.finditer(r"[-\u2013\u2014]|\bto\b", entry[:200])
        halves = ((key(entry[: dash.start()]), key(entry[dash.end() :])) for dash in dashes)
        found.append(next((each for each in halves if _is_range(*each)), (key(entry),) * 2))
    return found
