"""Makes one email, with its attachments, from the rows of a family."""

import mimetypes
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sources import limits
from sources.content import UNKNOWN_TYPE, Budget, Child, Content
from sources.dispatch.records import as_attachment
from sources.options import ReadOptions
from sources.record import Attachment, Email
from sources.tables.families.gaps import NO_ATTACHMENT, NO_PARENT, gaps, orphan_caution, top_row
from sources.tables.families.links import Links
from sources.text.words import with_new_lines, words


class Relative(NamedTuple):
    """One row of a family, once it has been read."""

    email: Email
    """It has its originals, since a file is recognised inside its parent by its bytes."""
    links: Links
    name: str
    """The name of its file, as the row gives it."""
    authors: str
    """The lines for the row's people who are neither sender nor recipient."""


class _WordSets(dict[str, set[str]]):
    """The words of each text, found when they are first asked for."""

    def __missing__(self, text: str) -> set[str]:
        return self.setdefault(text, set(words(text)))


def joined(family: list[Relative], is_cut: bool, options: ReadOptions) -> Iterator[Email]:
    """The email with its attachments, then each of them by itself."""
    links = [each.links for each in family]
    top = top_row(links, list(map(_is_email, family))) if len(family) > 1 else 0
    faults = gaps(links, top)
    children = [each for index, each in enumerate(family) if index != top]
    parent = _with_attachments(family[top].email, children, options)
    if links[top].attachments > len(parent.attachments):
        faults[top] = faults[top] or NO_ATTACHMENT
    cautions = [caution for each in (family[top], *children) for caution in each.email.cautions]
    if faults[top] == NO_PARENT and not is_cut:
        cautions.append(orphan_caution(links, top))
    if is_cut:
        faults[top] = f"its family has more than the limit of {limits.PARTS:,} attachments"
        cautions.append("Family: too large to keep together")
    if cautions:
        parent = replace(parent, cautions=tuple(dict.fromkeys(cautions)))
    if not is_cut:
        parent = _with_ties(parent, links, lacks_rows=faults[top] is not None)
    yield _with_fault(parent, faults.pop(top), options)
    for child, fault in zip(children, faults, strict=True):
        yield _with_fault(replace(child.email, attached_to=parent.id), fault, options)


def adopted(parent: Email, orphan: Email) -> Email:
    """The email with an attachment that another load file gave, and that one's own."""
    reason = "; ".join(each for each in (orphan.reason or "").split("; ") if each != NO_PARENT)
    inside = tuple(each for each in orphan.attachments if not each.apart)
    row = replace(orphan, reason=reason or None, attachments=inside)
    child = Relative(row, Links(), orphan.original_name, "")
    parent = _with_attachments(parent, [child], ReadOptions(originals=True))
    beneath = (each for each in orphan.attachments if each.apart)
    return replace(parent, attachments=(*parent.attachments, *beneath))


def _with_ties(parent: Email, links: list[Links], lacks_rows: bool) -> Email:
    """The email with what a matter needs to find the rest of its family in another load file."""
    shared = dict.fromkeys(group for row in links for group in row.groups)
    absent = [each for row in links for each in row.ranges] if lacks_rows else []
    absent += [(child, child) for row in links if lacks_rows for child in row.children]
    if not (shared or absent):
        return parent
    return replace(parent, family_ids=tuple(shared), absent_ids=tuple(dict.fromkeys(absent)))


def _is_email(relative: Relative) -> bool:
    email = relative.email
    is_named_so = relative.name.lower().endswith((".eml", ".msg"))
    return is_named_so or bool(email.to or (email.sender and not relative.authors))


def _with_attachments(parent: Email, children: list[Relative], options: ReadOptions) -> Email:
    if not children:
        return parent
    inside, apart = list(parent.attachments), []
    budget, words_of = Budget(options), _WordSets()
    for child in children:
        email, text = child.email, _text(child)
        if (index := _place(child, inside, words_of)) is not None:
            held = inside[index]
            # The row may have what the file does not: its people, or the words of a scan.
            text = with_new_lines(held.text, text, f"{held.name} {email.original_name}").strip()
            inside[index] = replace(held, id=email.id, text=text)
            continue
        content = Content(budget, ocr=any(file.ocr for file in email.attachments))
        content.add_text(text)
        content.faults += filter(None, [email.reason])
        name = child.name or (email.id if email.id_given else "attachment")
        file = as_attachment(Child(name, email.original, _media_type(email)), content)
        apart.append(replace(file, id=email.id, apart=True))
    parent = replace(parent, attachments=(*inside, *apart))
    if unread := next((each for each in apart if each.reason), None):
        reason = parent.reason or f"an attachment: {unread.reason}"
        return replace(parent, status="partial", reason=reason)
    return replace(parent, status="partial") if parent.status == "unreadable" else parent


def _place(child: Relative, files: list[Attachment], words_of: _WordSets) -> int | None:
    """Which of the files inside the parent this row stands for."""
    email = child.email
    free = [(index, file) for index, file in enumerate(files) if file.id in ("", email.id)]
    if not free:
        return None
    found = [index for index, file in free if file.id]
    if email.original is not None:
        found += [index for index, file in free if file.original == email.original]
    elif named := [index for index, file in free if file.name.lower() == child.name.lower() != ""]:
        found += named
    elif own := set(words(email.text)):
        # Two programs seldom take just the same words from one file.
        held = ((index, words_of[file.text]) for index, file in free)
        found += [index for index, its in held if own <= its and 2 * len(own) > len(its)]
    return found[0] if found else None


def _text(child: Relative) -> str:
    """The row's people and its text, since counsel may be named only in those fields."""
    email = child.email
    people = {"To": email.to, "Cc": email.cc, "Bcc": email.bcc}
    lines = [f"From: {email.sender}" if email.sender not in child.authors else "", child.authors]
    lines += [f"{name}: {'; '.join(each)}" for name, each in people.items() if each]
    return "\n".join(filter(None, [*lines, email.subject, email.content])).strip()


def _media_type(email: Email) -> str:
    if email.original is not None and email.form == "mime":
        return "message/rfc822"
    name = email.original_name
    return (name and mimetypes.guess_type(name)[0]) or UNKNOWN_TYPE


def _with_fault(email: Email, fault: str | None, options: ReadOptions) -> Email:
    """The email with its family's fault, and without the originals unless they were asked for."""
    if fault and fault not in (email.reason or ""):
        status = "partial" if email.status == "ok" else email.status
        email = replace(email, status=status, reason="; ".join(filter(None, [email.reason, fault])))
    originals = [email.original, *(file.original for file in email.attachments)]
    if options.originals or all(each is None for each in originals):
        return email
    files = tuple(replace(file, original=None) for file in email.attachments)
    return replace(email, original=None, form="mime", original_name="", attachments=files)
