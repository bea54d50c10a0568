"""`mailsift review status`."""

import json
from dataclasses import asdict

import typer

from cli.review import output
from cli.review.arguments import Json, MatterPath


def status(path: MatterPath, as_json: Json = False) -> None:
    """Show the counts, the stopping guidance and the validation."""
    from review.reporting import progress
    from review.storage.matter import open_matter

    with open_matter(path) as matter:
        found = progress.status(matter)
    if as_json:
        typer.echo(json.dumps(asdict(found), indent=1))
    else:
        output.say(*output.counts(found), "", *output.claim(found))
