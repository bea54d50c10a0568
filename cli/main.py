"""The `mailsift` command. Each subcommand imports its heavy modules when it runs."""

import os
import signal
import sys

import typer

from cli import demo, evaluate, read, rollback, score, screening, serve, train
from cli.review import app as review
from sources.errors import InputError

app = typer.Typer(
    help="Find the responsive emails in a collection too large to read.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's help takes a tenth of a second to import, and its tracebacks show local variables.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(train.train)
app.command()(rollback.rollback)
app.command()(score.score)
app.command()(evaluate.evaluate)
app.command()(serve.serve)
app.command()(read.read)
app.add_typer(review.app, name="review")
app.command()(screening.people)
app.command()(screening.access)


def main(arguments: list[str] | None = None) -> None:
    # Like Ctrl-C, a request to stop unwinds the command, which removes its drafts and workers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(arguments, prog_name="mailsift")
    except SystemExit as ending:
        if ending.code == 128 + signal.SIGINT:
            sys.stderr.write("mailsift: Interrupted. No file was left half written.\n")
        raise
    except InputError as error:
        sys.exit(f"mailsift: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"mailsift: {place}{error.strerror or error}.")
