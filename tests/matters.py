"""Builds small matters, and drives them through the HTTP API in this process."""

import asyncio
import csv
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from email.message import EmailMessage

import httpx

from review.intake import ingest
from review.privilege import counsel, entries, screening
from review.storage.matter import open_matter
from service.server.app import create_app
from service.settings import Settings
from sources.record import Email
from sources.tally import Tally


def mail(name, text=None, **fields):
    fields = {"sender": f"{name}@example.com", "date": datetime(2024, 3, 1, tzinfo=UTC), **fields}
    return Email(name, f"Body of {name}." if text is None else text, **fields)


def numbered(count, prefix="e", **fields):
    return [mail(f"{prefix}{number}", **fields) for number in range(count)]


def mime(subject, body, attachments=(), **headers):
    message = EmailMessage()
    headers = {"From": "desk@example.com", "Date": "Fri, 01 Mar 2024 09:00:00 +0000", **headers}
    for name, value in {"Subject": subject, **headers}.items():
        message[name] = value
    message.set_content(body)
    for name, content in attachments:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def rows(content):
    text = content.decode("utf-8-sig") if isinstance(content, bytes) else content
    return list(csv.DictReader(io.StringIO(text, newline="")))


class Desk:
    """A matter behind the real app. No ranker runs, so the queue is in the order of adding."""

    def __init__(self, folder, emails=(), lawyers=(), **settings):
        self.path = folder / "case.matter"
        self.add(emails)
        with open_matter(self.path) as matter:
            counsel.add(matter, "setup", entries.parse(lawyers).terms)
        self._app = create_app(Settings(matter=self.path, **settings))

    def add(self, emails, name="test"):
        with open_matter(self.path, create=True) as matter:
            added = ingest.add_emails(matter, "setup", name, emails, Tally())
            screening.catch_up(matter)
        return added

    def ask(self, method, path, who="ann", headers=None, **options):
        async def send():
            transport = httpx.ASGITransport(self._app)
            async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
                sent = {"X-Reviewer": who, **(headers or {})}
                return await http.request(method, path, headers=sent, **options)

        # Playwright keeps an event loop running in the main thread.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, send()).result()

    def get(self, path, **params):
        return self.ask("GET", f"/v1/review/{path}", params=params).raise_for_status().json()

    def post(self, route, who="ann", expect=200, **body):
        reply = self.ask("POST", f"/v1/review/{route}", who, json=body)
        assert reply.status_code == expect, reply.text
        return reply.json() if expect != 204 else None

    def next(self, who="ann", queue="review"):
        return self.post("next", who, queue=queue)["email"]

    def email(self, name):
        return self.get(f"emails/{name}")

    def decide(self, name, who="ann", expect=200, **decision):
        decision.setdefault("version", self.email(name)["version"])
        return self.post(f"emails/{name}/decision", who, expect, **decision)

    def code_sample(self, responsive=(), who="ann"):
        """Code all of the open sample, and give the ids that were in it."""
        seen = []
        while email := self.next(who, "sample"):
            seen.append(email["id"])
            self.decide(email["id"], who, responsive=email["id"] in responsive, inspected=True)
        return seen

    def found(self, q, **filters):
        hits = self.get("search", q=q, **filters)["emails"]
        return sorted(self.email(hit["control_number"])["id"] for hit in hits)

    def export(self, **body):
        reply = self.ask("POST", "/v1/review/export", json=body)
        assert reply.status_code == 200, reply.text
        archive = zipfile.ZipFile(io.BytesIO(reply.content))
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}

    def produced(self, **body):
        """The original ids of the emails that an export hands over."""
        files = self.export(**body)
        return sorted(
            row["id"]
            for row in rows(files["decisions.csv"])
            if f"production/emails/{row['control_number']}.eml" in files
        )
