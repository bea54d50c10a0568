"""`mailsift review counsel`, and the option that adds to the list in other commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from cli.review import output
from cli.review.arguments import MatterPath, user
from sources.errors import InputError

if TYPE_CHECKING:
    from review.privilege.entries import Entries
    from review.storage.matter import Matter

_MOST_SUGGESTED = 5
_FEW_EMAILS = 20
"""In a matter this small, a real lawyer may well be named in most of the mail."""


def counsel(
    path: MatterPath,
    add: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WHO...]", help="Names, addresses, domains or files to add."),
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="WHO", help="Take an entry off. Repeatable.")
    ] = None,
) -> None:
    """Show or change the counsel list.

    It also suggests addresses and spellings that the list may lack.
    """
    from review.privilege import counsel as listed
    from review.privilege import entries, screening, suggestions
    from review.storage.matter import open_matter

    wanted = entries.read(add or [])
    with open_matter(path) as matter:
        if not set(remove or ()) <= set(listed.listed(matter)):
            raise InputError("--remove takes an entry just as this command lists it.")
        listed.edit(matter, user(), remove or [], wanted.terms)
        screening.catch_up(matter)
        _question(matter, wanted)
        output.say(
            "Counsel, with the emails that mention them:",
            *(f"{count:>10,}  {term}" for term, count in listed.terms(matter).items()),
        )
        if found := suggestions.suggestions(matter):
            output.say(
                "These may be counsel too, with the further emails that each would mark:",
                *(f"{each.emails:>10,}  {each.entry}" for each in found),
            )


@contextmanager
def producing_with(matter: "Matter", given: list[str] | None) -> Iterator[None]:
    """Add what --counsel gave, and name the two options if the list then protects nothing."""
    from review.privilege import counsel as listed
    from review.privilege import entries
    from review.production.gate import WaiverNeededError

    wanted = entries.read(given or [])
    listed.add(matter, user(), wanted.terms)
    comment_on(matter, wanted)
    try:
        yield
    except WaiverNeededError as error:
        raise InputError(f"{error} Use --counsel or --waive-privilege.") from None


def comment_on(matter: "Matter", given: "Entries") -> None:
    """Say what deserves a second thought about the entries that --counsel has just added."""
    from review.privilege import suggestions

    _question(matter, given)
    if given.terms and (found := [each.entry for each in suggestions.suggestions(matter)]):
        output.say(
            f"These may be counsel too: {', '.join(found[:_MOST_SUGGESTED])}. "
            "`mailsift review counsel` lists them all, and adds those that you name.",
            err=True,
        )


def _question(matter: "Matter", given: "Entries") -> None:
    """Point out what was left out, and each new entry that matches no mail or most of it."""
    from review.privilege import counsel as listed

    if given.left_out:
        columns = ", ".join(given.left_out)
        output.say(
            f"Titles and columns of the counsel list not taken for lawyers: {columns}.", err=True
        )
    if not (given.terms and (size := matter.count())):
        return
    for term, count in listed.terms(matter).items():
        if term in given.terms and not count:
            output.say(f"No email mentions {term}. Check its spelling.", err=True)
        elif term in given.terms and count > max(_FEW_EMAILS, size / 2):
            output.say(f"{count:,} of {size:,} emails mention {term}. Is it a lawyer?", err=True)
