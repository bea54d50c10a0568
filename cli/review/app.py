"""The review commands, in the order of a case. Each imports its heavy modules when it runs."""

import typer

from cli.review import (
    add,
    counsel,
    export,
    privilege_log,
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
    help="Run a case, from adding its mail to producing it. Reviewers read the mail in a browser, "
    "through `mailsift serve --matter MATTER`.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
for command in (
    add.add,
    sources.sources,
    sources.remove,
    sources.custodian,
    sources.dismiss,
    reread.reread,
    requests.requests,
    counsel.counsel,
    terms.terms,
    scope.scope,
    token.token,
    status.status,
    validate.validate,
    produce.produce,
    privilege_log.privilege_log,
    export.export,
    simulate.simulate,
):
    app.command()(command)
