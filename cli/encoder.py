"""The `--encoder` option, which training and review share."""

from typing import Annotated

import typer

EncoderChoice = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|DIR|none",
        help="The sentence encoder that ranks by meaning: a Hugging Face model, a folder that "
        "holds one, or none for words alone.  [default: Xenova/all-MiniLM-L6-v2]",
    ),
]


def say(notice: str) -> None:
    typer.echo(notice, err=True)
