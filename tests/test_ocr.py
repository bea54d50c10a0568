"""Scans and pictures, read by the real Tesseract and by a stand-in that counts its runs."""

import io
import json
import os
import shutil
from email.message import EmailMessage
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from pypdf import PdfWriter

from sources.ocr import ahead, pool
from sources.ocr.jobs import Job, Reading
from sources.ocr.recognition import recognise
from sources.options import ReadOptions
from sources.processes.cores import cores
from sources.reader import read_upload
from tests.mail_samples import mbox, message, pdf, zipped
from tests.scans import note, use_stand_in
from tests.support.scanner import mailed, printed, prose, saved, scanned, share_found

SMALL_PAGE = (1700, 600)


@pytest.fixture
def tesseract(monkeypatch):
    if not shutil.which("tesseract"):
        pytest.skip("Tesseract is not on PATH")
    monkeypatch.delenv("MAILSIFT_TESSERACT")


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    return use_stand_in(monkeypatch, tmp_path)


def with_inline(picture):
    mail = EmailMessage()
    mail["From"] = "desk@example.com"
    mail.set_content('<p>See below.</p><img src="cid:one">', "html")
    mail.add_related(picture, "image", "png", cid="<one>")
    return mail.as_bytes()


def read(mailsift, folder, mails, *options):
    (folder / "mail.mbox").write_bytes(mbox(*mails))
    done = mailsift("read", folder / "mail.mbox", *options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def test_skewed_noisy_and_turned_scans_give_their_words(tesseract, mailsift, tmp_path):
    texts = [prose(seed, 9) for seed in range(4)]
    turns = [2, 92, -2, 182]
    pages = [scanned(printed(text, SMALL_PAGE), 0, turns[n]) for n, text in enumerate(texts)]
    files = {"a.pdf": saved("PDF", *pages[:2]), "b.tif": saved("TIFF", *pages[2:])}
    [email], _ = read(mailsift, tmp_path, [message(attached=files)])
    assert email["status"] == "ok"
    assert [file["ocr"] for file in email["attachments"]] == [True, True]
    found = [page for file in email["attachments"] for page in file["text"].split("\n\n")]
    assert min(share_found(*pair) for pair in zip(texts, found, strict=True)) >= 0.95


def test_what_cannot_be_read_stays_partial_and_a_logo_does_no_harm(tesseract, mailsift, tmp_path):
    blots = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    photograph = Image.fromarray(blots).resize((640, 480), Image.Resampling.BICUBIC)
    smudged = printed(prose(0, 4), (900, 130), 16).filter(ImageFilter.GaussianBlur(1.7))
    logo = Image.new("RGB", (120, 120), "white")
    ImageDraw.Draw(logo).ellipse((10, 10, 110, 110), outline="navy", width=12)
    screenshot = ImageOps.invert(printed("Ask Odile Hendry about the side letter", (400, 40), 13))
    huge = saved("PNG", Image.new("1", (13_000, 13_000)))
    fax = saved("TIFF", note("Side letter for the gravel pit"), note(""))
    emails, _ = read(
        mailsift,
        tmp_path,
        [
            mailed("holiday.jpg", saved("JPEG", photograph)),
            mailed("smudged.png", saved("PNG", smudged)),
            mailed("huge.png", huge),
            mailed("cut.png", saved("PNG", smudged)[:300]),
            with_inline(saved("PNG", logo)),
            with_inline(saved("PNG", screenshot)),
            mailed("faxes.zip", zipped({"fax.tif": fax})),
        ],
    )
    assert [email["status"] for email in emails] == ["partial"] * 4 + ["ok"] * 3
    texts = [email["attachments"][0]["text"] for email in emails]
    assert "no words" in emails[0]["reason"]
    assert "150,000,000 pixels" in emails[2]["reason"]
    assert (texts[0], texts[4]) == ("", "")
    assert "Odile Hendry" in texts[5]
    assert "gravel pit" in texts[6]


def test_without_ocr_a_small_screenshot_is_not_taken_for_a_logo():
    screenshot = printed("Ask Odile Hendry about the side letter", (400, 40), 13)
    pictures = [screenshot, ImageOps.invert(screenshot), printed("Harlow Energy", (400, 40), 24)]
    mail = mbox(*(with_inline(saved("PNG", each)) for each in pictures))
    emails = read_upload("a.mbox", mail, options=ReadOptions(ocr=False))
    assert [email.status for email in emails] == ["partial", "partial", "ok"]


def test_a_ruled_table_is_read_and_a_stamp_does_not_pass_for_its_page(
    tesseract, mailsift, tmp_path
):
    form, written = printed("", (1700, 900)), printed(prose(0, 1), SMALL_PAGE)
    pen, font = ImageDraw.Draw(form), ImageFont.load_default(31)
    for row, column in product(range(9), range(5)):
        left, top = 150 + 280 * column, 100 + 70 * row
        pen.rectangle((left, top, left + 280, top + 70), outline=0, width=2)
        pen.text((left + 20, top + 20), "Total 1,200" * ((row + column) % 3 == 0), 0, font)
    steps = np.cumsum(np.random.default_rng(0).random(900))
    for row in range(3):
        across = np.linspace(200, 1400, 900) + 14 * np.sin(steps)
        down = 250 + 90 * row + 22 * np.cos(steps * 1.1) * np.sin(steps / 4)
        ImageDraw.Draw(written).line([*zip(across, down, strict=True)], 0, 3)
    files = {"form.png": saved("PNG", form), "written.png": saved("PNG", written)}
    files["stamped.pdf"] = pdf("Produced as ABC0000123", picture=500)
    [email], _ = read(mailsift, tmp_path, [message(attached=files)])
    assert [file["status"] for file in email["attachments"]] == ["ok", "partial", "partial"]
    assert email["attachments"][0]["text"].count("Total") == 15


def test_a_word_on_a_turned_page_is_boxed_where_it_stands(tesseract):
    page = printed("Pay Odile Hendry by Friday", (900, 300)).rotate(93, expand=True, fillcolor=255)
    found = recognise(saved("PNG", page), 0, shutil.which("tesseract"), "eng")
    assert found.text == "Pay Odile Hendry by Friday"
    for word in found.words:
        corners = np.multiply(word.box, page.size * 2) + np.array([-2, -2, 2, 2])
        ImageDraw.Draw(page).rectangle(corners.tolist(), 255)
    assert page.getextrema()[0] > 128


def test_scans_are_partial_without_ocr_and_the_counts_say_how_to_get_it(
    mailsift, tmp_path, request
):
    mails = [mailed("scan.png", saved("PNG", note("gravel")))]
    [email], counts = read(mailsift, tmp_path, mails)
    assert (email["status"], email["attachments"][0]["ocr"]) == ("partial", False)
    assert "install Tesseract with `" in counts

    runs = request.getfixturevalue("stand_in")
    [email], counts = read(mailsift, tmp_path, mails, "--no-ocr")
    assert email["status"] == "partial"
    assert "Tesseract" not in counts
    [email], _ = read(mailsift, tmp_path, mails, "--ocr-languages", "deu,eng")
    assert email["attachments"][0]["text"] == "zebrafish"
    assert runs("runs") == ["deu+eng 1"]
    refused = mailsift("read", tmp_path / "mail.mbox", "--ocr-languages", "eng+fra")
    assert "no language 'fra'. It has: deu, eng." in refused.stderr


@pytest.mark.skipif(cores() < 2, reason="needs two cores")
@pytest.mark.parametrize("shape", ["one long scan", "two emails"])
def test_little_input_is_read_on_two_cores(stand_in, mailsift, monkeypatch, tmp_path, shape):
    monkeypatch.setenv("PATIENCE", "300")
    pages = [note("one page"), note("another page")]
    files = [saved("PDF", *pages)] if shape == "one long scan" else [saved("PDF", p) for p in pages]
    read(mailsift, tmp_path, [mailed("scan.pdf", file) for file in files])
    assert stand_in("seen") == ["2", "2"]


def test_workers_read_a_repeated_picture_once_and_leave_no_copy(stand_in, mailsift, tmp_path):
    files = {"scan.png": saved("PNG", note("gravel")), "filler.txt": b" " * 800_000}
    (mail := tmp_path / "mail").mkdir()
    (scratch := tmp_path / "scratch").mkdir()
    for number in range(7):
        (mail / f"{number}.eml").write_bytes(message(f"Copy {number}", attached=files))
    env = os.environ | {"TMPDIR": str(scratch)}
    done = mailsift("review", "add", tmp_path / "case.matter", mail, "--workers", 2, env=env)
    assert "7 found: 7 read" in done.stderr
    assert len(stand_in("runs")) == 1
    assert not list(scratch.iterdir())


def test_a_locked_scan_is_read_once(stand_in):
    writer = PdfWriter(clone_from=io.BytesIO(saved("PDF", note("gravel"))))
    writer.encrypt("sesame", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    options = ReadOptions(passwords=("sesame",))
    with pool.limited(pages=1, seconds=600):
        [email] = read_upload("a.eml", mailed("scan.pdf", file.getvalue()), None, options)
    assert (email.status, email.attachments[0].text) == ("ok", "zebrafish")


def test_pages_past_an_uploads_limit_are_marked(stand_in):
    scan = saved("TIFF", *(note(f"page {number}") for number in range(4)))
    with pool.limited(pages=2, seconds=600):
        [email] = read_upload("a.eml", mailed("scan.tif", scan))
    assert email.status == "partial"
    assert "pages 3, 4: past the limit of 2 pages" in email.reason
    assert email.attachments[0].text.split() == ["zebrafish"] * 2


class NeverReady:
    def read(self, wanted, wait):
        return [Reading(str(job.page)) if wait else None for job in wanted]


@given(st.lists(st.lists(st.tuples(st.integers(0, 99), st.booleans()), max_size=4), max_size=20))
def test_reading_ahead_gives_each_item_once_in_order_and_then_the_fault(tasks):
    def items(task):
        for number, is_scan in task:
            job = Job(b"", number, "", "", False, b"")
            yield ahead.readings([job])[0].text if is_scan else str(number)

    def listed():
        yield from ((1, lambda task=task: items(task)) for task in tasks)
        raise KeyError

    given = []
    with pool.using(NeverReady()), pytest.raises(KeyError):
        given.extend(ahead.read_ahead(listed()))
    assert given == [str(number) for task in tasks for number, _ in task]
