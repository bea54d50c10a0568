"""Files that real programs wrote. They are not part of the project, so these need MAILSIFT_DATA."""

import json
import mailbox
import re

import pytest

from sources.options import ReadOptions
from sources.outlook import libpff
from sources.reader import read_emails, read_upload
from tests.mail_samples import crashing_item
from tests.support.recovery import word_recovery


def by_file(folder):
    return {path.name: list(read_emails([path])) for path in sorted(folder.iterdir())}


@pytest.mark.parametrize("folder", ["awkward", "hidden"])
def test_awkward_files_give_what_is_expected_of_them(mailsift, data, folder):
    printed = mailsift("read", "--no-ocr", data / folder).stdout.splitlines()
    records = list(map(json.loads, printed))
    for name, expected in json.loads((data / folder / "expected.json").read_text("utf-8")).items():
        own = [e for e in records if re.search(f"/{re.escape(name)}($|[/#])", e["source"])]
        assert len(own) == expected["emails"], name
        if expected.get("or_marked") and all(e["status"] != "ok" for e in own):
            continue
        assert all(re.fullmatch(expected.get("status", "ok"), e["status"]) for e in own), name
        shown = [e[expected["field"]] if "field" in expected else e for e in own]
        output = json.dumps(shown, ensure_ascii=False)
        assert all(text in output for text in expected.get("has", [])), name
        assert not any(text in output for text in expected.get("lacks", [])), name


def test_mailboxes_agree_with_the_standard_library(data):
    for name, emails in by_file(data / "formats/mbox").items():
        box = mailbox.mbox(data / "formats/mbox" / name, create=False)
        assert [e.message_id for e in emails] == [each["message-id"].strip() for each in box]
        box.close()


def test_outlook_messages(data):
    emails = {name: found[0] for name, found in by_file(data / "formats/msg").items()}
    assert [name for name, e in emails.items() if e.status == "unreadable" or not e.text] == [
        "S_MIME test message signed & encrypted.msg"
    ]
    assert sum(bool(e.sender and e.to and e.date) for e in emails.values()) == len(emails) - 2
    assert emails["nested simple mail.msg"].attachments[0].text.startswith("From: ")
    assert all("\u4e00" <= c <= "\u9fff" for c in emails["chinese message garbled.msg"].subject)


def test_outlook_archives(data):
    emails = by_file(data / "formats/pst")
    assert [len(found) for found in emails.values()] == [4, 3, 1, 1, 1, 2]
    [outer] = emails["submessage.pst"]
    assert (outer.status, outer.custodian) == ("ok", "submessage")
    assert outer.attachments[0].text.startswith("From: ")
    [photo] = read_emails([data / "formats/pst/sample2.pst"], ReadOptions(originals=True))
    assert photo.attachments[0].original.startswith(b"\xff\xd8")


def test_an_outlook_archive_cut_short_says_so(data):
    content = (data / "formats/pst/dist-list.pst").read_bytes()
    for size in (1000, 100_000, len(content) - 512):
        assert any(email.unlisted for email in read_upload("a.pst", content[:size]))


def test_a_crash_in_libpff_costs_one_item(data, monkeypatch):
    path = data / "formats/pst/dist-list.pst"
    whole = list(read_emails([path]))
    monkeypatch.setattr(libpff, "item", crashing_item)
    emails = list(read_emails([path]))
    assert [e.id for e in emails] == [e.id for e in whole]
    assert [e.status == "unreadable" for e in emails] == [e.id.endswith(".1") for e in whole]
    assert any(e in whole for e in emails)


def test_winmail(data):
    for [email] in by_file(data / "formats/tnef").values():
        assert email.status != "unreadable"
        assert len(email.content) > 100


def test_load_files_with_no_header(data):
    folder = data / "formats/loadfile"
    columns = (folder / "load_file_01.dat").read_text("utf-8-sig").splitlines()[0].split("|")
    emails = list(read_emails([folder], ReadOptions(columns=tuple(columns))))
    assert [(e.status, len(e.text) > 40) for e in emails] == [("ok", True)] * 14


def test_attachments_give_their_words(data):
    shares = dict(word_recovery(data))
    assert len(shares) == 8
    assert min(shares.values()) >= 0.95
