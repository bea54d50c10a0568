"""What the review commands share: their arguments, and who runs them."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

MatterPath = Annotated[Path, typer.Argument(metavar="MATTER", help="The matter's file.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Counsel = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WHO",
        help="Add a lawyer's name, address or domain, or a text file or spreadsheet of them, to "
        "the counsel list. Repeat it for more. Mail that mentions one is withheld until checked.",
    ),
]
Waiver = Annotated[
    bool,
    typer.Option(
        "--waive-privilege",
        help="Go on though no counsel list matches the mail. Privileged mail stays withheld.",
    ),
]


def user() -> str:
    """The name under which a command goes on record."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "command line"
