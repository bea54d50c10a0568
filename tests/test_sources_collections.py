"""Mailboxes, folders and archives, and `mailsift read`."""

import csv
import gzip
import io
import json
import mailbox
import os
import pickle
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources import limits
from sources.options import ReadOptions
from sources.reader import plan, read_chunk, read_emails
from sources.tally import Tally
from tests.mail_samples import SEPARATOR, mbox, message, pdf, tarred, write, zipped

HEAD = b"From: a@example.com\nSubject: Bids\n\n"
PROSE = [b"From here on", b"From 9:30 to 10:00", b"Agenda: bids", b"From: Ken", b"", b"text"]
ESCAPABLE = [*PROSE, b">From Monday", b">>From x", SEPARATOR.strip()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mailboxes")


def printed(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def bodies(lines):
    return st.lists(st.lists(st.sampled_from(lines), max_size=6), min_size=1, max_size=4)


def originals(folder, name, data, chunk):
    with mock.patch.object(limits, "CHUNK_BYTES", chunk):
        emails = list(read_emails(write(folder, {name: data}), ReadOptions(originals=True)))
    assert [e.id for e in emails] == [f"{name}#{n + 1}" for n in range(len(emails))]
    return [e.original for e in emails]


@given(bodies(ESCAPABLE), st.integers(1, 200), st.booleans(), st.booleans())
def test_an_escaped_mbox_gives_back_each_message(folder, lines, chunk, crlf, packed):
    def stored(body):
        return b"".join(
            b">" * line.lstrip(b">").startswith(b"From ") + line + b"\n" for line in body
        )

    end = b"\r\n" if crlf else b"\n"
    data = mbox(*(HEAD + stored(body) for body in lines)).replace(b"\n", end)
    sent = [HEAD.replace(b"\n", end) + b"".join(line + end for line in body) for body in lines]
    name, data = ("a.mbox.gz", gzip.compress(data)) if packed else ("a.mbox", data)
    assert originals(folder, name, data, chunk) == sent


@given(bodies(PROSE), st.integers(1, 200))
def test_an_unescaped_from_line_splits_nothing(folder, lines, chunk):
    sent = [HEAD + b"".join(line + b"\n" for line in body) for body in lines]
    assert originals(folder, "a.mbox", mbox(*sent), chunk) == sent


@pytest.mark.parametrize(
    "line",
    [
        b"From - Tue May  1 09:30:00 2001",
        b"From 1234@xxx Tue May 01 09:30:00 +0000 2001",
        b'From "Ken Lay" Tue, 1 May 2001 09:30:00 -0700',
        b"From ken at example.com  Tue May  1 09:30 PDT 2001",
        b"From  Tue May  1 09:30:00 2001",
        b"From ken@example.com 2001-05-01T09:30:00",
        b"From MAILER-DAEMON",
        b"From ",
    ],
)
def test_separators_as_programs_write_them(tmp_path, line):
    data = (line + b"\n" + HEAD + b"text\n") * 2
    assert originals(tmp_path, "box", data, 1 << 20) == [HEAD + b"text\n"] * 2


def test_a_message_over_the_limit_is_marked_and_the_rest_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 5000)
    monkeypatch.setattr(limits, "CHUNK_BYTES", 1000)
    data = mbox(message("one"), message("long\n" * 4000), message("three"), message("four"))
    emails = list(read_emails(write(tmp_path, {"a.mbox": data})))
    assert [(e.id, e.text, e.status) for e in emails] == [
        ("a.mbox#1", "one", "ok"),
        ("a.mbox#2", "", "unreadable"),
        ("a.mbox#3", "three", "ok"),
        ("a.mbox#4", "four", "ok"),
    ]


MANY = [message(os.urandom(300).hex()) for _ in range(20)]
TAR = tarred([(f"{n}.eml", each) for n, each in enumerate(MANY)])


@pytest.mark.parametrize(
    ("name", "data", "at_least"),
    [
        ("a.mbox.gz", gzip.compress(mbox(*MANY))[:-2000], 10),
        ("a.tar.gz", gzip.compress(TAR)[:-2000], 10),
        ("between-members.tar", TAR[: TAR.index(b"10.eml")], 10),
        ("bad-header.tar", TAR.replace(b"10.eml", b"XX.eml"), 10),
        ("a.zip", zipped({"a.eml": MANY[0]})[:-30], 0),
        ("a.pst", b"!BDN" + bytes(2000), 0),
        ("mmdf", b"\1\1\1\1\n" + MANY[0], 0),
        ("a.7z", b"7z\xbc\xaf\x27\x1c", 0),
        ("inner.zip", zipped({"a.csv": 'id,email\n1,ok\n2,"open\n', "b.eml": MANY[0]}), 2),
    ],
    ids=range(9),
)
def test_what_cannot_be_listed_whole_says_so(tmp_path, name, data, at_least):
    tally = Tally()
    emails = list(read_emails(write(tmp_path, {name: data}), tally=tally))
    assert tally.unlisted == sum(e.unlisted for e in emails) >= 1
    assert tally.ok >= at_least


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypff", None)
    [email] = read_emails(write(tmp_path, {"a.pst": b"!BDN" + bytes(600)}))
    assert email.unlisted
    assert "pip install '.[pst]'" in email.reason


def test_ids_are_unique_and_do_not_depend_on_the_working_folder(mailsift, tmp_path):
    one = message()
    twice = tarred([("a.eml", one), ("a.eml", one)]) + tarred([("../../b.eml", one)])
    write(tmp_path, {"x/box": mbox(one), "x/box#1": one, "y/box": mbox(one), "t.tar": twice})
    names = ["x/box", "y/box", "x/box", "x", "t.tar"]
    here = printed(mailsift("read", *names, cwd=tmp_path))
    assert here == printed(mailsift("read", *(tmp_path / name for name in names)))
    assert len({e["id"] for e in here}) == len({e["source"] for e in here}) == len(here) == 6
    assert not (tmp_path.parent.parent / "b.eml").exists()


def test_a_folder_is_counted_whole_and_what_is_left_out_is_named(mailsift, tmp_path):
    files = {
        "lay/inbox/10.": message("ten"),
        "lay/inbox/2.": message("two"),
        "lay/memo.pdf": pdf("memo"),
        "lay/contacts.csv": b"name,email\nAl,al@example.com\n",
        "lay/settings.json": b'{\n"a": 1\n}',
        "lay/Inbox.mbox": mbox(message(attached={"scan.pdf": pdf("")})),
        "other/empty.eml": b"",
        "other/skilling.mbox": mbox(message()),
    }
    write(tmp_path / "mail", files)
    (tmp_path / "mail/lay/loop").symlink_to(tmp_path / "mail")
    done = mailsift("read", tmp_path / "mail")
    assert [(e["id"], e["custodian"], e["status"]) for e in printed(done)] == [
        ("mail/lay/Inbox.mbox#1", "lay", "partial"),
        ("mail/lay/inbox/2.", "lay", "ok"),
        ("mail/lay/inbox/10.", "lay", "ok"),
        ("mail/other/empty.eml", "other", "unreadable"),
        ("mail/other/skilling.mbox#1", "skilling", "ok"),
    ]
    assert "lay 3, other 1, skilling 1" in done.stderr
    assert "memo.pdf" in done.stderr
    assert done.stderr.endswith("8 found: 3 read, 1 partial, 1 unreadable, 3 not mail.\n")
    left_out = mailsift("read", "--not-mail", tmp_path / "mail").stdout.splitlines()
    assert left_out == [str(tmp_path / "mail" / name) for name in sorted(list(files)[2:5])]


def test_custodians_of_one_persons_folders_a_maildir_and_an_archive(tmp_path):
    mailbox.Maildir(tmp_path / "kean").add(message())
    write(tmp_path, {"lay/Inbox/1": message(), "lay/Deals/1": message()})
    write(tmp_path, {"all.tgz": tarred([("maildir/fastow/deals/1", message())], "w:gz")})
    wrapped = ["unpacked/maildir/beck/1", "unpacked/maildir/shively/1", "buy/export/Inbox/1"]
    write(tmp_path, dict.fromkeys(wrapped, message()))
    paths = [tmp_path / name for name in ("kean", "lay", "all.tgz", "unpacked", "buy")]
    custodians = [e.custodian for e in read_emails(paths)]
    assert custodians == ["kean", "lay", "lay", "fastow", "beck", "shively", "buy"]
    assert {e.custodian for e in read_emails(paths, ReadOptions(custodian="x"))} == {"x"}


def test_chunks_can_be_read_elsewhere_and_their_tallies_add_up(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 4000)
    files = {"a.mbox": mbox(*MANY), "b.tgz": gzip.compress(TAR), "c.zip": zipped({"t": TAR})}
    paths = write(tmp_path, files)
    chunks = [pickle.loads(pickle.dumps(chunk)) for chunk in plan(paths)]
    tallies = [Tally() for _ in chunks]
    emails = [e for pair in zip(chunks, tallies, strict=True) for e in read_chunk(*pair)]
    total = Tally()
    for tally in tallies:
        total += tally
    assert len(chunks) > 9
    assert emails == list(read_emails(paths))
    assert (total.ok, total.bytes_read) == (60, sum(map(len, files.values())))


def test_a_named_document_and_a_pipe_give_records(mailsift, tmp_path):
    [memo] = printed(mailsift("read", *write(tmp_path, {"memo.pdf": pdf("The cap")})))
    assert memo["attachments"][0]["text"] == "The cap"
    [row] = printed(mailsift("read", "/dev/stdin", input="id,email\n1,The bid\n"))
    assert row["text"] == "The bid"


def test_a_missing_file_is_one_line_before_any_output(mailsift, tmp_path):
    done = mailsift("read", *write(tmp_path, {"a.eml": message()}), tmp_path / "gone")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == f"mailsift: {tmp_path / 'gone'}: no such file or folder.\n"


def test_one_email_scores_the_same_in_every_format(mailsift, bundle, tmp_path):
    body = "The bid for the peak schedule.\nFrom Monday the price cap applies in Zürich."
    mail = message(body, "Energy bids", attached={"terms.txt": b"megawatt auction"})
    text = f"{body}\nterms.txt\nmegawatt auction".replace("\n", "®")
    files = {
        "a.eml": mail,
        "a.mbox": mbox(mail.replace(b"\nFrom ", b"\n>From ")),
        "a.dat": f"þSUBJECTþ\x14þTEXTþ\r\nþEnergy bidsþ\x14þ{text}þ\r\n".encode("utf-16"),
    }
    paths = write(tmp_path, files)
    paths += write(tmp_path, {"a.jsonl": mailsift("read", paths[0]).stdout.encode()})
    done = mailsift("score", *paths, "--model", bundle, "--out", tmp_path / "scores.csv")
    assert done.returncode == 0, done.stderr
    rows = list(csv.DictReader(io.StringIO((tmp_path / "scores.csv").read_text("utf-8-sig"))))
    assert len(rows) == 4
    assert len({(row["score"], row["reconstruction_error"]) for row in rows}) == 1


def test_an_empty_archive_and_stray_dat_files_are_counted(tmp_path):
    files = {"a.zip": zipped({}), "b.dat": bytes(range(256)), "c.dat": b"1,2\n3,4\n"}
    write(tmp_path, files | {"no-header.dat": b"A-1|Ken|Bids|The bid\r\n"})
    tally = Tally()
    [record] = read_emails([tmp_path], tally=tally)
    assert (tally.not_mail, record.unlisted) == (3, True)
    assert "--columns" in record.reason


TWO = mbox(message("one"), message("two"))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.eml", TWO),
        ("mac.mbox", TWO.replace(b"\n", b"\r")),
        ("redirected.mbox", TWO.decode().encode("utf-16")),
        ("headless.mbox", TWO.removeprefix(SEPARATOR)),
        ("saved-by-excel.txt", "id\temail\r\n1\tone\r\n2\ttwo\r\n".encode("utf-16")),
    ],
    ids=range(5),
)
def test_two_emails_are_two_however_they_were_saved(tmp_path, name, data):
    write(tmp_path, {name: data})
    assert [(e.text, e.status) for e in read_emails([tmp_path])] == [("one", "ok"), ("two", "ok")]


def test_an_email_that_outlook_saved_as_unicode_text_is_mail(tmp_path):
    write(tmp_path, {"a.txt": "From:\tKen\r\nSubject:\tBids\r\n\r\nThe bid".encode("utf-16")})
    assert [(e.subject, e.text) for e in read_emails([tmp_path])] == [("Bids", "The bid")]


def test_ids_that_repeat_are_kept_and_counted(mailsift, tmp_path):
    paths = write(tmp_path, {"a.csv": b"id,email\n1,a\n2,b\n1,c\n", "b.csv": b"id,email\n2,d\n"})
    done = mailsift("read", *paths)
    assert [e["id"] for e in printed(done)] == ["1", "2", "1", "2"]
    assert "Ids repeat in the tables, 2 in all" in done.stderr
