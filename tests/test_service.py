"""The scoring API, over real HTTP."""

import io
import json
import zipfile
from email.message import EmailMessage

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from service.capacity import INLINE_SIZE, MAX_BODY, MAX_EMAILS, MAX_FILES, THREAD_SIZE

BIDS = "Please send the revised energy bids and the power schedule for the day-ahead market."
LUNCH = "Lunch on Friday? The new place has opened."
SECRET = "Confidential zebra merger"
NUMBERS = ("reconstruction_error", "score")


@pytest.fixture(scope="module")
def server(serve, bundle):
    with serve("--model", bundle) as running:
        yield running


def score(server, *texts, **options):
    reply = server.client.post(
        "/v1/score", json={"emails": [{"text": t} for t in texts], **options}
    )
    assert reply.status_code == 200, reply.text
    return reply.json()


def numbers(result):
    return pytest.approx([result[name] for name in NUMBERS], rel=1e-6, abs=1e-6)


def eml(text, subject="", attachment=None):
    message = EmailMessage()
    message["From"], message["To"] = "ann@example.com", "bob@example.com"
    message["Subject"] = subject
    message.set_content(text, cte="base64")
    if attachment:
        message.add_attachment(attachment, "application", "pdf", filename="terms.pdf")
    return message.as_bytes()


def upload(server, *files, **options):
    return server.client.post("/v1/score/files", files=[("files", f) for f in files], **options)


def test_results_are_those_of_the_command_line(server, mailsift, bundle, tmp_path):
    emails = [
        {"id": "007", "subject": "Bids", "text": BIDS},
        {"id": "b", "subject": "", "text": LUNCH},
        {"id": "c", "subject": "Grüße", "text": "Angebote für Strom, 電力の入札 🙂"},
        {"id": "d", "subject": "", "text": ""},
    ]
    table, out = tmp_path / "mail.jsonl", tmp_path / "scores.jsonl"
    table.write_text("".join(f"{json.dumps(email)}\n" for email in emails))
    mailsift("score", table, "--model", bundle, "--explain", "--out", out, check=True)
    reply = server.client.post("/v1/score", json={"emails": emails, "explain": True}).json()
    lines = out.read_text("utf-8").splitlines()
    assert reply["results"] == [json.loads(line) for line in lines]
    assert reply["results"][0]["score"] > reply["results"][1]["score"]
    assert reply["results"][0]["terms"]
    assert all(term in f"Bids {BIDS}" for term in reply["results"][0]["terms"])


@pytest.mark.parametrize("size", [INLINE_SIZE, THREAD_SIZE])
def test_a_large_request_gives_the_same_results_in_order(server, size):
    texts = [BIDS * 10, LUNCH * 10]
    small = score(server, *texts)["results"]
    pairs = size // len("".join(texts)) + 1
    large = score(server, *texts * pairs)["results"]
    assert len({result["id"] for result in large}) == 2 * pairs
    for n, result in enumerate(large):
        assert [result[name] for name in NUMBERS] == numbers(small[n % 2])


def test_ids_stay_text_and_a_null_subject_is_none(server):
    emails = [{"id": 7, "subject": None, "text": BIDS}, {"id": None, "text": BIDS}]
    first, second = server.client.post("/v1/score", json={"emails": emails}).json()["results"]
    assert (first["id"], second["id"]) == ("7", "emails[1]")
    assert "terms" not in first


def test_the_request_sets_the_limits(server):
    usual = score(server, LUNCH)
    model = server.client.get("/v1/model").json()
    assert model["bottleneck"] == 32
    assert all(usual[name] == model[name] for name in ("model", "method", "threshold", "cutoff"))
    for options, outlier, flagged in [
        ({"threshold": 0}, True, True),
        ({"threshold": 0, "cutoff": 1e9}, True, False),
        ({"threshold": 1e9, "cutoff": -1e9}, False, True),
    ]:
        reply = score(server, LUNCH, **options)
        assert options.items() <= reply.items()
        assert (reply["results"][0]["outlier"], reply["results"][0]["flagged"]) == (
            outlier,
            flagged,
        )


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "emails: Field required"),
        ([SECRET], "body: "),
        ({"emails": SECRET}, "emails: "),
        ({"emails": [SECRET]}, "emails[0]: "),
        ({"emails": [{"text": "a"}, {"subject": SECRET}]}, "emails[1].text: Field required"),
        ({"emails": [{"text": [SECRET]}]}, "emails[0].text: "),
        ({"emails": [{"text": None}]}, "emails[0].text: "),
        ({"emails": [{"text": "a", "attachments": SECRET}]}, "emails[0].attachments: Extra"),
        ({"emails": [{"text": "a", SECRET: 1}]}, "emails[0].?: Extra"),
        ({"emails": [], "treshold": 1}, "treshold: Extra"),
        ({"emails": [], "threshold": SECRET}, "threshold: "),
        ({"emails": [], "threshold": True}, "threshold: "),
        ({"emails": [], "threshold": float("nan")}, "threshold: Input should be a finite"),
        ({"emails": [], "cutoff": float("-inf")}, "cutoff: Input should be a finite"),
        ({"emails": [], "explain": "no"}, "explain: "),
        ({"emails": [{"text": f"{SECRET} \ud800"}]}, "Invalid JSON"),
        ({"emails": [{"text": eml(SECRET).decode()}]}, "/v1/score/files"),
        (b'{"emails": [], "cutoff": 1e999}', "cutoff: "),
        (b'{"emails": [], "cutoff": 1' + b"0" * 400 + b"}", "cutoff: "),
        (b'{"emails": [{"text": "' + SECRET.encode(), "Invalid JSON"),
        (b'{"emails": [{"text": "zebra \xff"}]}', "UTF-8"),
        (b'{"emails": ' + b"[" * 100_000, "Invalid JSON"),
        (eml(SECRET), "/v1/score/files"),
        (b"", "Invalid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_never_echoed(server, body, named):
    content = body if isinstance(body, bytes) else json.dumps(body)
    reply = server.client.post("/v1/score", content=content)
    assert reply.status_code == 422
    assert named in reply.json()["detail"]
    assert "zebra" not in reply.text + server.log()


def test_an_option_in_the_address_is_not_silently_ignored(server):
    assert server.client.post("/v1/score?threshold=1", json={"emails": []}).status_code == 422


@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded", "text/plain"])
def test_json_is_read_as_curl_and_powershell_send_it(server, kind):
    body = json.dumps({"emails": [{"text": BIDS}]}).encode("utf-8-sig")
    reply = server.client.post("/v1/score", content=body, headers={"Content-Type": kind})
    assert reply.json() == score(server, BIDS)


def test_an_offer_of_http2_does_not_lose_the_body(server):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    reply = server.client.post("/v1/score", json={"emails": [{"text": BIDS}]}, headers=offer)
    assert reply.json() == score(server, BIDS)


def test_the_batch_limit(server):
    assert len(score(server, *["bids"] * MAX_EMAILS)["results"]) == MAX_EMAILS
    reply = server.client.post("/v1/score", json={"emails": [{"text": ""}] * (MAX_EMAILS + 1)})
    assert reply.status_code == 413
    assert "10,000 emails" in reply.text


def test_a_flood_of_values_is_refused_but_text_may_look_like_one(server):
    flood = {"emails": [], **dict.fromkeys(map(str, range(200_000)), 0)}
    assert server.client.post("/v1/score", json=flood).status_code == 413
    assert server.client.post("/v1/score", json={"emails": [[[]] * 500_000]}).status_code == 413
    assert len(score(server, "\\", json.dumps(flood), '\\"')["results"]) == 3


@pytest.mark.parametrize("path", ["/v1/score", "/v1/score/files", "/sign-in"])
@pytest.mark.parametrize("chunked", [False, True])
def test_the_body_limit(server, path, chunked):
    pieces = [b" " * (MAX_BODY // 64)] * 65
    headers = {} if chunked else {"Content-Length": str(sum(map(len, pieces)))}
    reply = server.client.post(path, content=iter(pieces), headers=headers)
    assert reply.status_code == 413
    assert "64 MiB" in reply.text


def test_uploads_score_as_their_text_does(server):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("inner.eml", eml(LUNCH))
        zipped.writestr(".DS_Store", b"\0\0\0\1Bud1" + bytes(100))
    reply = upload(server, ("a.eml", eml(BIDS)), ("b.zip", archive.getvalue()))
    assert reply.json()["not_mail"] == 1
    first, second = reply.json()["results"]
    assert first["id"] == "a.eml"
    for result, expected in zip(
        (first, second), score(server, BIDS, LUNCH)["results"], strict=True
    ):
        assert [result[name] for name in NUMBERS] == numbers(expected)


def test_every_upload_gets_a_result_of_its_own(server):
    files = [
        ("a.eml", eml(LUNCH)),
        ("a.eml", eml(LUNCH, attachment=b"%PDF-1.4 damaged")),
        ("empty.eml", b""),
        ("archive.pst", b"\0 damaged"),
        ("headless.csv", f"{SECRET},1\nbids,0\n".encode()),
    ]
    results = upload(server, *files, data={"cutoff": "1e9"}).json()["results"]
    assert [(r["status"], r["flagged"]) for r in results] == [
        ("ok", False),
        ("partial", True),
        *[("unreadable", True)] * 3,
    ]
    assert [result["percentile"] is None for result in results] == [False] * 2 + [True] * 3
    assert len({result["id"] for result in results}) == 5
    assert "zebra" not in str(results)


def test_upload_options_come_from_the_form_or_the_address(server):
    reply = upload(server, ("a.eml", eml(BIDS)), data={"explain": "true"}, params={"cutoff": 3})
    assert reply.json()["cutoff"] == 3
    assert reply.json()["results"][0]["terms"]
    for wrong in ({"cutoff": "nan"}, {"cutof": "1"}):
        reply = upload(server, ("a.eml", eml(BIDS)), data=wrong)
        assert reply.status_code == 422
        assert reply.json()["detail"].startswith(f"{next(iter(wrong))}: ")


def test_an_upload_can_describe_its_table(server):
    table = ("t.csv", f"Ref,Wording\n007,{BIDS} Привет\n".encode("cp1251"))
    (lost,) = upload(server, table).json()["results"]
    assert lost["flagged"]
    assert "Name one with `text_column`" in lost["reason"]
    fields = {"text_column": "wording", "id_column": "ref", "encoding": "cp1251"}
    (result,) = upload(server, table, data=fields).json()["results"]
    assert result == {**score(server, f"{BIDS} Привет")["results"][0], "id": "007"}
    headless = upload(server, ("t.csv", b"7,bids\n8,lunch\n"), data={"columns": "id,text"})
    assert [result["id"] for result in headless.json()["results"]] == ["7", "8"]
    for wrong in ({"encoding": "nothing"}, {"encoding": "\0"}, {"id_column": "nothing"}):
        reply = upload(server, table, data=fields | wrong)
        assert reply.status_code == 422
        assert "--" not in reply.text


def test_an_uploaded_load_file_cannot_read_the_servers_files(server, tmp_path):
    (tmp_path / "own.txt").write_text(BIDS)
    rows = [("DOCID", "TEXTPATH"), ("D1", str(tmp_path / "own.txt"))]
    content = "".join("\x14".join(f"þ{cell}þ" for cell in row) + "\r\n" for row in rows)
    reply = upload(server, (str(tmp_path / "load.dat"), content.encode()), data={"explain": "1"})
    (result,) = reply.json()["results"]
    assert result["status"] != "ok"
    assert result["terms"] == []

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("load.dat", content.replace(str(tmp_path), "TEXT"))
        zipped.writestr("TEXT/own.txt", BIDS)
    results = upload(server, ("all.zip", archive.getvalue())).json()["results"]
    assert [(result["id"], result["status"]) for result in results] == [("D1", "ok")]


def test_bad_uploads_are_refused(server):
    post = server.client.post
    assert post("/v1/score/files", content=eml(BIDS)).status_code == 415
    assert upload(server, *[("a.eml", b"x")] * (MAX_FILES + 1)).status_code == 413
    assert upload(server, ("a.csv", b"text\n" + b"bids\n" * (MAX_EMAILS + 1))).status_code == 413
    whole = server.client.build_request("POST", "/", files=[("files", ("a.eml", eml(BIDS)))] * 2)
    kind = {"Content-Type": whole.headers["Content-Type"]}
    assert post("/v1/score/files", content=whole.read()[:-60], headers=kind).status_code == 400


def test_evaluate_gives_a_report(server):
    labelled = [(BIDS, True), (f"{BIDS} Thanks.", 1), (LUNCH, "no"), ("Hi", 0), ("Hm", None)]
    emails = [{"text": text, "responsive": label} for text, label in labelled]
    report = server.client.post("/v1/evaluate", json={"emails": emails}).json()
    assert report["ranker"]["auc"] == report["baselines"]["length"]["auc"] == 1
    one_class = server.client.post("/v1/evaluate", json={"emails": emails[:2]}).json()
    assert one_class["autoencoder"]["auc"] is None
    for wrong in ([], [{"text": "a"}], [{"text": "a", "responsive": SECRET}]):
        reply = server.client.post("/v1/evaluate", json={"emails": wrong})
        assert reply.status_code == 422
        assert "zebra" not in reply.text


def test_the_report_is_the_one_that_training_wrote(server, bundle):
    written = json.loads((bundle / "report.json").read_text("utf-8"))
    assert server.client.get("/v1/report").json() == written


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_schemathesis_finds_no_failure_and_no_undescribed_reply(server, mode):
    description = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    operations = [found.ok() for found in description.get_all_operations()]
    assert len(operations) == 8
    conforming = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]

    @settings(max_examples=150, suppress_health_check=list(HealthCheck))
    @given(strategies.one_of(each.as_strategy(generation_mode=mode) for each in operations))
    def holds(case):
        case.call_and_validate(checks=conforming)

    holds()


def test_one_message_can_be_the_body(server):
    kind = {"Content-Type": "Message/RFC822; charset=utf-8"}
    path = "/v1/score/files?explain=true&false_positive_rate=0.1"
    reply = server.client.post(path, content=eml(BIDS), headers=kind).json()
    expected = score(server, BIDS, explain=True, false_positive_rate=0.1)["results"][0]
    assert reply["results"] == [{**expected, "id": "message.eml"}]
    (empty,) = server.client.post(path, content=b"", headers=kind).json()["results"]
    assert (empty["status"], empty["flagged"]) == ("unreadable", True)


def test_a_damaged_table_costs_only_its_own_result(server):
    damaged = {
        "quote.csv": b'id,text\n1,bids\n2,"zebra\n',
        "ragged.csv": b"id,text\n1,bids\n2,zebra,and,more\n",
        "cut.jsonl": b'{"text": "bids"}\n{"text": "zebra',
        "two.csv": b"text,body\nzebra,zebra\n",
        "cut.xlsx": b"PK\x03\x04zebra",
    }
    reply = upload(server, ("a.eml", eml(BIDS)), *damaged.items(), ("b.csv", b"text\nlunch\n"))
    assert [(result["id"], result["status"]) for result in reply.json()["results"]] == [
        ("a.eml", "ok"),
        *((name, "unreadable") for name in damaged),
        ("b.csv#1", "ok"),
    ]
    assert "zebra" not in reply.text


def test_every_error_has_a_code(server):
    get, post = server.client.get, server.client.post
    replies = {
        "not_found": get("/static/nothing.css"),
        "method_not_allowed": get("/v1/score"),
        "unknown_host": get("/", headers={"Host": "other.example"}),
        "cross_site": post("/v1/score", headers={"Sec-Fetch-Site": "cross-site"}),
        "invalid_json": post("/v1/score", content=b"{"),
        "invalid_request": post("/v1/evaluate", json={"emails": []}),
        "raw_mime": post("/v1/score", json={"emails": [{"text": eml(BIDS).decode()}]}),
        "unsupported_media_type": post("/v1/score/files", content=b"bids"),
        "too_many_emails": upload(server, ("a.csv", b"text\n" + b"a\n" * (MAX_EMAILS + 1))),
    }
    assert [reply.json()["code"] for reply in replies.values()] == list(replies)
    assert all(reply.json()["detail"] for reply in replies.values())
