"""`mailsift review scope`."""

from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from cli.review import output
from cli.review.arguments import Json, MatterPath, user


def _day(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(formats=["%Y-%m-%d"], metavar="DAY", help=help)
    return option


def scope(
    path: MatterPath,
    since: Annotated[datetime | None, _day("The first day, as 2001-05-03.")] = None,
    until: Annotated[datetime | None, _day("The last day.")] = None,
    custodian: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep to this custodian. Repeat it for more."),
    ] = None,
    terms: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep to mail that one of these queries hits."),
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The matter's time zone, such as America/Chicago."),
    ] = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="Drop every rule that is not given again.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show or set the agreed dates, custodians and terms.

    Queues, samples and productions keep to this scope. An option replaces that one rule, and the
    others stay. Every change goes on record.
    """
    from review.reporting import scope_wording
    from review.search import scope as rules
    from review.search import term_list
    from review.storage import timezone as zones
    from review.storage.matter import open_matter

    with open_matter(path) as matter, output.telling_if_stale(matter):
        earlier = rules.Scope() if clear else rules.current(matter)
        wanted = replace(
            earlier,
            since=str(since.date()) if since else earlier.since,
            until=str(until.date()) if until else earlier.until,
            custodians=tuple(custodian or earlier.custodians),
            terms=tuple(term_list.read_file(terms).splitlines()) if terms else earlier.terms,
        )
        if wanted != rules.current(matter) or timezone is not None:
            rules.change(matter, user(), wanted, timezone)
        rules.catch_up(matter)
        standing, zone = rules.standing(matter), zones.of(matter).key
    if as_json:
        output.say_json({"timezone": zone, "scope": standing and asdict(standing)})
        return
    output.say(
        f"The scope is {scope_wording.rules(wanted if standing is None else standing.scope)}."
    )
    output.say(f"The time zone is {zone}.")
    if standing:
        counts = scope_wording.counts(standing.scope, standing.effect)
        output.say("", *(output.row(name, count) for name, count in counts.items()))
        for line in scope_wording.exceptions(standing.effect):
            output.say(line)
        for term, reading in scope_wording.terms(standing.scope).items():
            output.say("", term, f"  {reading}")
