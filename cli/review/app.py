"""The review commands, in the order of a case."""

import typer

from cli.review import (
    add,
    counsel,
    export,
    produce,
    requests,
    reread,
    scope,
    simulate,
    sources,
    status,
    terms,
    token,
    validate,
)

app = typer.Typer(
    help="Review a matter: add mail, read it in a browser (`mailsift serve --matter MATTER`), "
    "validate recall and export.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command()(add.add)
app.command()(sources.sources)
app.command()(sources.remove)
app.command()(sources.custodian)
app.command()(sources.dismiss)
app.command()(requests.requests)
app.command()(counsel.counsel)
app.command()(terms.terms)
app.command()(scope.scope)
app.command()(reread.reread)
app.command()(status.status)
app.command()(validate.validate)
app.command()(export.export)
app.command()(produce.produce)
app.command()(produce.privilege_log)
app.command()(token.token)
app.command()(simulate.simulate)
