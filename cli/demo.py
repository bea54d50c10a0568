"""`mailsift demo`."""

import json
import os
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cli.serve import run
from cli.train import train_into
from sources.errors import InputError
from sources.options import ReadOptions
from sources.record import Email

SAMPLE = Path(__file__).parent / "sample"
REQUEST = "All documents about energy bids, offers or schedules submitted to a power market."
COUNSEL = ("general.counsel@example.com", "outside-counsel.example.net")

ENRON_URL = (
    "https://raw.githubusercontent.com/PacktPublishing/R-Deep-Learning-Projects/"
    "6130d0fe15fcf2c96f3c8bf9b31d55f958d93aa4/Chapter03/data/enron.csv"
)
ENRON_SHA256 = "158bce9ce73d64c99b9c5c6df5bc613fcbf15c8e3eb3df4fd7b952c6a79c602d"

_TO_TRY = (
    "Raise our day-ahead energy bids to the price cap and schedule 90 MW of power for the peak.",
    "The cafeteria is closed on Friday, so please bring your own lunch.",
)

# What to do at each stop of the tour, by the subject of its email in tour.mbox.
_STOPS = {
    "Signed bid sheet": "Read a scanned fax. Press R for responsive, then C if a check is due.",
    "Your bids of March 26": "Read a lawyer's advice. Press R, and then P for privileged.",
    "Offer the peaker tomorrow": "Press R. The check shows the advice quoted in it, so press P.",
    "Bidding rights for the new trader": "Press R. Open its redactions, and accept the suggestion.",
}


def demo(
    enron: Annotated[
        bool, typer.Option("--enron", help="Use 855 real Enron emails (a 2 MB download).")
    ] = False,
    port: Annotated[int, typer.Option(help="0 takes any free port.", min=0, max=65535)] = 8000,
) -> None:
    """Train on a sample, then serve the model and a matter to review, from ./mailsift-demo."""
    from review.intake.ingest import create_matter
    from review.ranking import encoding
    from review.storage.matter import open_matter
    from service.server.listening import listen
    from sources.reader import read_emails
    from training.mail import gather
    from training.meaning.finding import NONE
    from training.settings import Settings

    # A port in use should be found before the wait for training.
    listen("127.0.0.1", port).close()
    folder = Path("mailsift-demo", "enron" if enron else "sample")
    folder.mkdir(parents=True, exist_ok=True)
    table = _enron_table(folder) if enron else SAMPLE / "emails.csv"
    emails = list(read_emails([table], ReadOptions(labels=True)))
    typer.echo(f"Training on {len(emails)} {'Enron' if enron else 'invented'} emails.", err=True)
    settings = Settings(request=REQUEST, invented=not enron)
    train_into(folder / "model", gather(emails, settings), settings)
    if not enron:
        typer.echo("Figures from invented, model-labelled mail say nothing of real mail.", err=True)
        for name, custodian in ("attachments.mbox", "Plant"), ("tour.mbox", "Trading"):
            emails += read_emails([SAMPLE / name], ReadOptions(custodian=custodian, originals=True))

    matter = folder / "demo.matter"
    unread = (replace(email, responsive=None) for email in emails)
    create_matter(matter, unread, REQUEST, () if enron else COUNSEL)
    with open_matter(matter) as opened:
        encoding.choose(opened, "setup", NONE)  # The demo downloads no model.
    tour = {} if enron else _tour(matter, emails)
    run(model=folder / "model", matter=matter, port=port, ready=partial(_invite, matter, tour))


def _tour(path: Path, emails: list[Email]) -> dict[str, str]:
    """What to do at each stop, by its page's address."""
    from review.storage.control_numbers import control_number, named
    from review.storage.matter import open_matter
    from sources.ocr import tesseract

    ids = {email.subject: email.id for email in emails}
    with open_matter(path) as matter:
        stops = {
            f"/review/emails/{control_number(number)}": advice
            for subject, advice in _STOPS.items()
            for number in named(matter, ids[subject])[-1:]
        }
    if not tesseract.program():
        stops["/review/redactions"] = "Without Tesseract the fax cannot be searched. Let it show."
    return {**stops, "/review/volumes": "Give a Bates prefix, preview the volume, and produce it."}


def _enron_table(folder: Path) -> Path:
    if data := os.environ.get("MAILSIFT_DATA"):
        return Path(data, "tasks", "energy_bids.csv")

    import pooch

    pooch.get_logger().setLevel("WARNING")
    table = folder / "energy_bids.csv"
    if not table.exists():
        typer.echo(f"Downloading {ENRON_URL}", err=True)
    try:
        pooch.retrieve(ENRON_URL, ENRON_SHA256, table.name, folder)
    except OSError as error:
        raise InputError(
            f"The download failed ({error.strerror or type(error).__name__}). "
            f"Try again, or save that file as {table} yourself."
        ) from error
    except ValueError as error:
        raise InputError("The download does not match its checksum, and was discarded.") from error
    return table


def _invite(matter: Path, tour: dict[str, str], url: str) -> None:
    body = json.dumps({"emails": [{"text": text} for text in _TO_TRY], "explain": True})
    curl = f"curl {url}/v1/score -H 'Content-Type: application/json' -d {shlex.quote(body)}"
    review = f"{url}/review/overview"
    if os.environ.get("MAILSIFT_API_KEY", "").strip():
        curl += ' -H "Authorization: Bearer $MAILSIFT_API_KEY"'
        review += f"  (`mailsift review token {matter} NAME --role lead` lets you in)"
    stops = "".join(
        f"{at}. {advice}\n   {url}{page}\n" for at, (page, advice) in enumerate(tour.items(), 1)
    )
    stops = stops and f"From a scan to a first volume, in five minutes:\n\n{stops}\n"
    typer.echo(
        f"\nScore an email    {url}\n"
        f"Read the report   {url}/report\n"
        f"Review a matter   {review}\n\n{stops}"
        f"To score mail from another terminal:\n\n{curl}\n\nCtrl-C stops the demo."
    )
