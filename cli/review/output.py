"""What several of the review commands print."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from cli.reading import printable

if TYPE_CHECKING:
    from review.coding.codes import RequestFinds
    from review.reporting.progress import Status
    from review.storage.matter import Matter

MOST_NAMED = 20


def say(*lines: str, err: bool = False) -> None:
    typer.echo("\n".join(map(printable, lines)), err=err)


def say_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=1))


def row(name: str, count: int) -> str:
    return f"{name:<30}{count:>10,}"


def missing_mail(found: "Status") -> list[str]:
    return [f"Mail is missing from the matter: {gap}." for gap in found.gaps]


def warnings(found: "Status") -> list[str]:
    """What anyone who hands mail over must know of the mail that is held, or that has gone."""
    lines = [
        f"Responsive emails held back as {reason}: {count:,}."
        for reason, count in found.held.items()
        if "privilege" not in reason
    ]
    if recalled := list(dict.fromkeys(each.control_number for each in found.clawback)):
        more = len(recalled) - MOST_NAMED
        lines.append(
            "Clawback: ask for these back, since they went out and are now privileged or redacted: "
            f"{', '.join(recalled[:MOST_NAMED])}{f' and {more:,} more' if more > 0 else ''}."
        )
    if found.produced_and_marked:
        lines.append(f"Produced, and since marked for a check: {found.produced_and_marked:,}.")
    return lines


def finds(requests: "list[RequestFinds]") -> list[str]:
    return [
        f"{row(f'Responsive to request {each.number}', each.responsive)}  {each.text}"
        for each in requests
    ]


def claim(found: "Status") -> list[str]:
    from review.reporting import recall_wording

    said = recall_wording.claim(found)
    lines = [said.headline, *said.details]
    if sample := found.open_sample:
        lines.append(
            f"A {sample.kind} sample is open: {sample.coded:,} of {sample.to_code:,} coded. "
            "The review queue serves it; or use `review validate` with --out, then --codes."
        )
    return lines


@contextmanager
def telling_if_stale(matter: "Matter") -> Iterator[None]:
    """Say so if the work inside makes a validation stale, which nobody should learn by chance."""
    from review.validation import elusion

    stood = elusion.standing(matter)
    yield
    if stood and not elusion.standing(matter):
        say("The validation is now stale.", err=True)
