"""The subcommands of `mailsift`. Each imports its heavy modules when it runs."""

import typer

from cli import demo, evaluate, read, rollback, score, screening, serve, train
from cli.review import app as review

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
