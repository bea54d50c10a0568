"""`mailsift review token`."""

from typing import Annotated, Literal

import typer

from cli.review.arguments import MatterPath, user


def token(
    path: MatterPath,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The reviewer's name.")],
    role: Annotated[
        Literal["reviewer", "lead"],
        typer.Option(help="A reviewer reads and codes. A lead also does everything else."),
    ] = "reviewer",
    revoke: Annotated[bool, typer.Option("--revoke", help="End the token instead.")] = False,
) -> None:
    """Print a sign-in token for a reviewer or a lead.

    It ends any earlier token of theirs. Everyone needs one if the server has MAILSIFT_API_KEY set,
    as it must before other computers can reach it.
    """
    from review.storage import reviewers
    from review.storage.matter import open_matter

    with open_matter(path) as matter:
        if revoke:
            reviewers.revoke(matter, user(), name)
        else:
            typer.echo(reviewers.issue(matter, user(), name, role))
            if role == "reviewer":
                typer.echo("It can read and code. For a lead's token, add --role lead.", err=True)
