"""`mailsift review requests`."""

from typing import Annotated

import typer

from cli.review import output
from cli.review.arguments import MatterPath, user
from sources.errors import InputError


def requests(
    path: MatterPath,
    add: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT",
            help="Add a request under the next number. '3. Text' sets or rewords request 3. "
            "Repeat it for more.",
        ),
    ] = None,
    remove: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Remove a request to which no email is coded."),
    ] = None,
    tags: Annotated[
        str | None, typer.Option(metavar="TAG,TAG", help="The tags that reviewers are offered.")
    ] = None,
) -> None:
    """List or change the numbered requests and the tags."""
    from review.coding import codes
    from review.ranking import ranker
    from review.storage import requests as saved
    from review.storage.matter import open_matter

    with open_matter(path) as matter:
        if add or remove or tags is not None:
            with matter.writing():
                kept = saved.every(matter)
                saved.check_known(matter, remove or [])
                # Numbered before the removal, so that no new request takes over an old one's codes.
                wanted = saved.numbered(add or [], kept)
                if any(wanted[number] != kept[number] for number in remove or []):
                    raise InputError("A request cannot be both reworded and removed.")
                saved.replace(
                    matter, user(), {n: wanted[n] for n in wanted.keys() - (remove or [])}
                )
                if tags is not None:
                    saved.offer_tags(matter, user(), [tags])
            ranker.rank_once(matter)
        finds = codes.finds(matter)
        output.say(
            *(output.finds(finds) or ["This matter has no numbered requests."]),
            f"Tags on offer: {', '.join(saved.offered_tags(matter)) or 'none'}.",
        )
