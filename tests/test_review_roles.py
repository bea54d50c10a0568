"""Every route of a matter, walked from the app's own table: for roles, and for a sample's seal."""

import io
import re
import shutil
import zipfile

import pytest
from fastapi.routing import iter_route_contexts

from review.storage import requests, reviewers
from review.storage.matter import open_matter
from service.auth.access import in_matter
from sources.record import Attachment
from tests.matters import Desk, mail

KEY = "a key that is long enough to be beyond guessing"
LOCKED = {"host": "0.0.0.0", "api_key": KEY}

# All that a reviewer may do. A new route is a lead's until it is added here.
READS_OR_CODES = re.compile(
    r"""(GET|POST)\ /review(/name)?
    | (GET|POST|DELETE)\ (/v1)?/review/(emails/\{name\}|redactions|bulk)(/.*)?
    | GET\ (/v1)?/review/(search|searches|status|progress|overview)
    | POST\ (/v1)?/review/(next|renew|release|undo|privilege/checks|validation/finish)""",
    re.VERBOSE,
)


def routes(desk, name):
    for route in iter_route_contexts(desk._app._app.routes):
        for method in route.methods or ():
            path = re.sub(r"\{\w+\}", "1", route.path.replace("emails/{name}", f"emails/{name}"))
            yield method, route.path, path


def thread(count):
    attached = (Attachment("rates.txt", "Pipe rates", original=b"Pipe rates"),)
    fields = {"subject": "Pipes", "sender": "al@example.com", "attachments": attached}
    return [mail(f"e{n}", f"Reply {n} on pipes", **fields) for n in range(count)]


def bearer(desk, name, *role):
    with open_matter(desk.path) as matter:
        return {"Authorization": f"Bearer {reviewers.issue(matter, 'admin', name, *role)}"}


def test_a_reviewers_token_opens_nothing_of_a_leads_and_no_page_links_to_it(tmp_path):
    desk = Desk(tmp_path, thread(3), **LOCKED)
    reviewer, lead = bearer(desk, "Ann"), bearer(desk, "Lee", "lead")

    async def unread_body():
        pytest.fail("The body was read.")
        yield b""

    refused, links = 0, set()
    for method, pattern, path in routes(desk, "e0"):
        if not in_matter(path):
            is_open = re.match("/(healthz|readyz|sign-|static)", path)
            assert is_open or desk.ask(method, path, headers=reviewer).status_code == 401, path
        elif READS_OR_CODES.fullmatch(f"{method} {pattern}"):
            reply = desk.ask(method, path, headers=reviewer)
            assert reply.status_code not in (401, 403, 500), path
            links.update(re.findall(r'<a [^>]*href="(/[^"?#]*)', reply.text))
        else:
            reply = desk.ask(method, path, headers=reviewer, content=unread_body())
            assert reply.status_code == 403, path
            assert desk.ask(method, path, headers=lead).status_code not in (401, 403, 500), path
            refused += 1
    assert refused > 40
    assert "/review/progress" in links
    for link in links:
        assert desk.ask("GET", link, headers=reviewer).status_code != 403, link
    for method, path in (("HEAD", "/review/export"), ("POST", "/v1/review/export/")):
        assert desk.ask(method, path, headers=reviewer).status_code in (403, 404)


def test_the_command_makes_reviewers_tokens_unless_asked_for_a_leads(mailsift, tmp_path):
    desk = Desk(tmp_path, **LOCKED)
    for options, status in (((), 403), (("--role", "lead"), 200)):
        token = mailsift("review", "token", desk.path, "Ann", *options, check=True).stdout.strip()
        headers = {"Authorization": f"Bearer {token}"}
        assert desk.ask("GET", "/review/setup", headers=headers).status_code == status
    # With no mail yet, a reviewer is not sent to Setup.
    assert "no mail yet" in desk.ask("GET", "/review", headers=bearer(desk, "Bob")).text


def test_a_damaged_matter_gives_507_and_keeps_its_path_from_strangers(tmp_path):
    desk = Desk(tmp_path, thread(1), **LOCKED)
    tokens = bearer(desk, "Ann"), {"Authorization": "Bearer wrong"}
    for damage in (lambda: desk.path.write_bytes(b"damaged" * 999), desk.path.unlink):
        damage()
        replies = [desk.ask("GET", "/v1/review/status", headers=each) for each in tokens]
        replies.append(desk.ask("POST", "/sign-in", data={"key": "wrong"}))
        for reply in replies:
            assert reply.status_code == 507
            assert "case.matter" not in reply.text
        assert desk.ask("POST", "/sign-in", data={"key": KEY}).status_code == 303


STATES = ["undecided", "responsive", "not responsive", "coded unread", "marked for a check"]
SEARCHES = [{"state": state} for state in STATES] + [
    {"q": q, "outside": True}
    for q in ("pipes", "e1", "tag:hot", "NOT tag:hot", "request:1", "note:plainly")
]


def everything(desk, sampled):
    """What a lead who did not code the sample gets from each route, and then from bulk actions."""
    asked = [
        (method, path, {})
        for name in (sampled, "e0")
        for method, pattern, path in routes(desk, name)
        if in_matter(path) and not re.search("abandon|finish|/mail|volumes|privilege-log", path)
        if name == sampled or "{name}" in pattern
    ]
    for search in SEARCHES:
        asked += [
            ("GET", path, {"params": search}) for path in ("/v1/review/search", "/review/bulk")
        ]
        asked += [
            ("GET", "/v1/review/search/download", {"params": search}),
            ("POST", "/v1/review/bulk/plan", {"json": {"search": search, "tags": ["x"]}}),
        ]
    parts = ["production", "csv", "overlay", "privilege-log", "report", "training", "audit-log"]
    asked += [
        ("POST", "/v1/review/terms", {"json": {"terms": [s["q"] for s in SEARCHES if "q" in s]}}),
        ("POST", "/review/volumes/preview", {"data": {"prefix": "A", "waive_privilege": True}}),
        ("PUT", "/v1/review/setup", {"json": {"requests": []}}),
        ("POST", "/v1/review/export", {"json": {"parts": parts, "waive_privilege": True}}),
    ]
    for body in ({"responsive": True}, {"responsive": False}, {"tags": []}, {"requests": []}):
        asked.append(("POST", f"/v1/review/emails/{sampled}/decision", {"json": body}))
    for body in ({"tags": ["hot"], "remove": True}, {"decision": "responsive"}):
        for count in range(1, 4):
            sent = {"thread": "e0", "emails": count, **body}
            asked.append(("POST", "/v1/review/bulk", {"json": sent}))
    for method, path, options in asked:
        reply = desk.ask(method, path, "lee", **options)
        assert reply.status_code < 500, path
        texts = [reply.text]
        if reply.content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(reply.content))
            plain = [name for name in archive.namelist() if not name.endswith((".pdf", ".xlsx"))]
            texts = [archive.read(name).decode() for name in plain]
        yield method, path, reply.status_code, [MOMENT.sub("", text) for text in texts]


# Clock times, the names of new lists, and places in the log.
MOMENT = re.compile(
    r'\d\d:\d\d(:\d\d)?|list=[\w-]+|version"(:| value=")\d+|^\d+(?=,20)', re.MULTILINE
)


@pytest.mark.parametrize("draw", ["validation", "validation/second-look"])
def test_no_route_query_or_bulk_action_tells_how_a_blind_sample_is_being_coded(tmp_path, draw):
    """Two copies of a matter, whose samples are coded in opposite ways, must answer alike."""
    for folder in ("yes", "no"):
        (tmp_path / folder).mkdir()
    yes, no = Desk(tmp_path / "yes", thread(5)), Desk(tmp_path / "no")
    with open_matter(yes.path) as matter:
        requests.replace(matter, "admin", {1: "Pipes"})
    yes.decide("e0", requests=[1])
    for name in ("e1", "e2") if "second" in draw else ():
        yes.decide(name, responsive=False)
    yes.post(draw, size=2)
    shutil.copy(yes.path, no.path)
    sampled = yes.next("bob")["id"]
    assert no.next("bob")["id"] == sampled
    yes.decide(sampled, "bob", requests=[1], tags=["hot"], note="Plainly responsive")
    no.decide(sampled, "bob", responsive=False)

    answers = list(everything(yes, sampled))
    assert sum(status == 200 for _, _, status, _ in answers) > 60
    for one, other in zip(answers, everything(no, sampled), strict=True):
        assert one == other
    own = yes.ask("GET", f"/v1/review/emails/{sampled}", "bob").json()
    assert (own["requests"], own["tags"]) == ([1], ["hot"])
