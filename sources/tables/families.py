"""A load file gives each attachment a row of its own, below that of its email."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from sources import limits
from sources.content import Budget, Content, words
from sources.dispatch.children import read_children
from sources.options import ReadOptions
from sources.record import Email
from sources.tables.columns import Columns
from sources.tables.sheets import Batch, Row

# A row that names files is short, and yet as much work as a message.
_ROWS_A_BATCH = 200


class Family:
    """Follows the rows in order. One belongs if it names a row of the family as its parent."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._ids: set[str] = set()

    def takes(self, cells: list[str]) -> bool:
        """If not, the row starts the next family."""
        own, *parents = (
            cells[column].strip() if column is not None and column < len(cells) else ""
            for column in (self._columns.id, self._columns.parent, self._columns.family)
        )
        belongs = any(parent in self._ids for parent in parents if parent and parent != own)
        if not belongs:
            self._ids.clear()
        self._ids.add(own)
        return belongs


def whole_families(batches: Iterable[Batch], columns: Columns) -> Iterator[Batch]:
    """The same rows, in batches that part no attachment from its email."""
    family = Family(columns)
    held: list[Row] = []
    size = 0
    try:
        for row in (row for batch in batches for row in batch.read()):
            is_full = size >= limits.SHARE_BYTES or len(held) >= _ROWS_A_BATCH
            if not family.takes(row[2]) and is_full:
                yield Batch(max(size, limits.SHARE_BYTES), len(held), partial(list, held))
                held, size = [], 0
            held.append(row)
            size += sum(map(len, row[2]))
    except Exception:
        yield Batch(size, len(held), partial(list, held))
        raise
    yield Batch(size, len(held), partial(list, held))


def joined(family: list[tuple[Email, str]], options: ReadOptions) -> Iterator[Email]:
    """The email with its attachments, then each of them by itself. Each comes with a file name."""
    (parent, _), *children = family
    draft = Content(Budget(options))
    known = set(words(parent.content)) if parent.attachments and children else None
    for child, name in children:
        text = f"{child.subject}\n{child.content}".strip()
        # A native email holds its attachments already, but not what was recognised in its scans.
        if known and text and known.issuperset(words(text)):
            continue
        inner = draft.inner()
        inner.add_text(text)
        inner.faults += filter(None, [child.reason])
        draft.attach(name or child.id, inner, "application/octet-stream", _original(child))
    read_children(draft)
    if added := draft.attachments:
        parent = replace(parent, attachments=(*parent.attachments, *added))
    if unread := next((each for each in added if each.reason), None):
        reason = parent.reason or f"an attachment: {unread.reason}"
        parent = replace(parent, status="partial", reason=reason)
    elif parent.status == "unreadable" and added:
        parent = replace(parent, status="partial")
    yield parent
    yield from (child for child, _ in children)


def _original(child: Email) -> bytes | None:
    is_document = len(child.attachments) == 1 and not (child.sender or child.subject)
    return child.original or (child.attachments[0].original if is_document else None)
