"""Redacted words and withheld attachments survive nowhere in what leaves."""

import io
import random
import re
import shutil
import subprocess
import zipfile
from base64 import b64encode
from dataclasses import replace

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from review.intake import revision
from review.production import staging
from review.production.privilege_log import entries as log_entries
from review.production.rendering import office
from review.redaction.matching import Finder, Phrase
from review.storage import store
from review.storage.matter import open_matter
from review.storage.rows import rows_of
from sources.errors import InputError
from tests.document_samples import pdf_with
from tests.mail_samples import zipped
from tests.matters import mail, mime, rows
from tests.support import scanner
from tests.volumes import Case, docx, name, paragraph, red_picture

ADVICE = (
    "our outside lawyer thinks that the indemnity will not survive a challenge "
    "and that we should settle before the depositions begin in June"
)
INVISIBLE = "BT /F 14 Tf 3 Tr 72 100 Td (Zorvalik) Tj ET"
"""A scan's text layer, which may stand anywhere."""


@pytest.fixture
def tesseract(monkeypatch):
    if not shutil.which("tesseract"):
        pytest.skip("Tesseract is not installed")
    monkeypatch.delenv("MAILSIFT_TESSERACT")


def pdf(*lines, page=""):
    drawn = (f"BT /F 14 Tf 72 {600 - 40 * n} Td ({line}) Tj ET" for n, line in enumerate(lines))
    return pdf_with(page=page, drawn=" ".join(drawn))


def scan(text):
    return scanner.saved("PNG", scanner.printed(text, (1400, 400)))


def pixels_of(volume, position):
    """The picture that is all of a redacted document's first page."""
    with pypdfium2.PdfDocument(volume.read(volume.lines[position][2])) as document:
        [picture] = document[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        return picture.get_bitmap().to_pil().convert("L")


def recognised(volume):
    """The letters that Tesseract finds on all the pages, at half their size."""
    first, *rest = (
        Image.open(io.BytesIO(volume.read(n[2]))).convert("L").reduce(2) for n in volume.lines
    )
    pages = io.BytesIO()
    first.save(pages, "TIFF", compression="raw", save_all=True, append_images=rest)
    environment = {"OMP_THREAD_LIMIT": "1"}
    command = [shutil.which("tesseract"), "stdin", "stdout"]
    read = subprocess.run(
        command, input=pages.getvalue(), capture_output=True, env=environment, check=True
    )
    return re.sub("[^a-z0-9]", "", read.stdout.decode().lower())


@pytest.mark.parametrize(
    ("words", "text", "left"),
    [
        ("078-05-1120", "SSN078051120, 078 05\n> 1120, 078\u201105\u20111120.", "[x], [x], [x]."),
        ("Søren Müller", "SOREN MULLER; søren_müller.pdf; Soren%20Muller", "[x]; [x].pdf; [x]"),
        ("confidential", "Confi-\ndential, confi\xadden\u200btial", "[x], [x]"),
        ("078-05-1120", "ssn\t78051120", "ssn\t[x]"),
        ("Dana Ruiz", "Dana\tRuiz\t9\n\tDana\nRuiz\t8", "[x]\t[x]\t9\n\t[x]\n[x]\t8"),
        ("0042", "42 of them", "42 of them"),
        ("Dana Ruiz", "Ruiz, Dana or ruizdana@x or Dana M. Ruiz", "[x] or [x]@x or [x]"),
        ("Ruiz, Dana M.", "Dana Ruiz; RUIZ DANA", "[x]; [x]"),
        ("will pay", "the pay will rise", "the pay will rise"),
        (
            "sell the plant",
            "Al> sell the\nAl> plant\n> Al> sell\n> Al> the plant",
            "Al> [x]\n> Al> [x]",
        ),
        ("sell it", "sell%2520it, sell&#32;it, sell<br>it, sell\n&gt; it", "[x], [x], [x], [x]"),
        ("Smith", "jsmith@example.com", "[x]@example.com"),
        ("Ann", "Ann is planning", "[x] is planning"),
        ("there", "the report", "the report"),
        ("王小明", "请告诉王小明这件事", "请告诉[x]这件事"),
        (
            ADVICE,
            "He said:\n> the indemnity will not survive\n> a challenge and that!",
            "He said:\n> [x]!",
        ),
        (
            ADVICE,
            "> the indemnity will\nWhy?\n> not survive a challenge\n\nIt will.\n> and that",
            "> [x]\nWhy?\n> [x]\n\nIt will.\n> [x]",
        ),
    ],
)
def test_words_are_found_however_they_are_written(words, text, left):
    assert Finder([Phrase(words, "x")]).redacted(text) == left


@given(st.lists(st.text("abcé1", min_size=1, max_size=4), min_size=1, max_size=12), st.data())
def test_a_passage_is_found_between_any_separators(words, data):
    separators = st.sampled_from([" ", "\n> > ", "-\n", "_", ", ", "\xa0"])
    spelt = "".join(
        data.draw(separators) + data.draw(st.sampled_from([w, w.upper()])) for w in words
    )
    left = Finder([Phrase(" ".join(words), "x")]).redacted(f"Yes{spelt} no")
    assert re.findall(r"\w+", left.replace("_", " ")) == ["Yes", "x", "no"]


@pytest.mark.parametrize(("seed", "kind"), [(1, "pdf"), (2, "native"), (3, "tiff")])
def test_random_redacted_words_survive_in_no_byte_and_on_no_page(tmp_path, request, seed, kind):
    chance, secrets = random.Random(seed), []

    def secret():
        secrets.append("".join(chance.choice(c) for c in ("bdfgkmprstvz", "aeou") * 5))
        return secrets[-1]

    def among(word=None):
        words = [
            "the",
            "quarterly",
            "figures",
            "were",
            "sent",
            "to",
            "the",
            "auditors",
            "on",
            "Monday",
        ]
        words.insert(chance.randrange(1, len(words)), word or secret())
        return " ".join(words)

    shared = secret()
    files = [
        (f"notes_{secret()}.txt", among(shared.upper()).encode()),
        ("terms.pdf", pdf(among(), among(shared), page=f"/Rotate {chance.choice([0, 90, 180])}")),
        ("sheet.csv", f"name,pay\n{secret()},40\n".encode()),
        ("old.eml", mime(among(), "Earlier", [("deep.txt", among().encode())])),
        ("pack.zip", zipped({"inner.zip": zipped({"a.txt": among()})})),
    ]
    if kind == "tiff":
        request.getfixturevalue("tesseract")
        files = [
            *files[:2],
            ("scan.png", scan(f"{among()}\nThe harvest was late\n{among(shared)}")),
        ]
    elif kind == "pdf" and office.program():
        files.append(("memo.docx", docx(paragraph(among()) + paragraph(among(shared)))))
    people = {"From": f"Al {secret()} <al@example.com>", "To": f"{secret()}@example.com"}
    body = f"{among()}\n> {shared[:4]}-\n> {shared[4:]} stays visible"
    message = mime(among(), body, files, **people, **{"X-Note": secret()})
    case = Case(tmp_path)
    case.receive(message, ocr=kind == "tiff")
    for each in secrets:
        case.ask(
            "POST",
            f"/v1/review/emails/{name(1)}/redactions",
            json={"text": each, "reason": "personal"},
        )
    said = case.produce("--prefix", "A", "--format", kind)

    volume = case.volume()
    letters = volume.letters() + (seen := recognised(volume) if kind == "tiff" else "")
    assert [each for each in secrets if each[:7] in letters or each[-7:] in letters] == []
    assert set(volume.column("NATIVEPATH") + volume.column("MD5HASH")) == {""}
    assert "stays visible" in volume.texts()[0] and "auditors" in volume.texts()[2]
    withheld = [text.startswith("Withheld") for text in volume.texts()[1:]]
    assert withheld == [each == "pack.zip" for each, _ in files], said
    assert kind != "tiff" or ("staysvisible" in seen and "harvestwaslate" in seen)
    assert case.ask("GET", f"/v1/review/emails/{name(1)}/original").content == message
    assert case.produced(waive_privilege=True) == []


def test_different_secrets_give_the_same_volume(tmp_path):
    volumes = []
    for secret in ("078-05-1120", "a much longer secret"):
        (folder := tmp_path / secret).mkdir()
        case = Case(folder, mime(f"On {secret}", f"It is {secret}.", [("a.txt", secret.encode())]))
        case.redact(1, secret)
        case.produce("--prefix", "A")
        volumes.append(case.volume().files())
    assert volumes[0] == volumes[1]


def test_mail_that_still_shows_redacted_words_waits_for_a_decision(tmp_path):
    case = Case(
        tmp_path,
        mime("Terms", f"Note that {ADVICE}. Lunch is at noon. Ask Quillfeather."),
        mime("Re: Terms", "Agreed\n> we should settle before the\n> depositions begin in June"),
        mime("Fwd", "Zipped", [("a.zip", zipped({"a.txt": ADVICE}))]),
        mime("Other", "Nothing shown", **{"X-Folder": "Quillfeather"}),
        mime("Plain", "Nothing at all"),
    )
    [made] = case.redact(1, ADVICE, "privileged")["redactions"]
    assert made["elsewhere"] == [name(2), name(3)]
    case.redact(1, "Quillfeather")
    showing = "still showing what was redacted elsewhere"

    def counts():
        status = case.get("status")
        return status["to_produce"], status["held"]

    assert counts() == counts() == (3, {showing: 2})
    assert case.produced(waive_privilege=True) == ["5.eml"]
    assert counts() == (2, {showing: 3})
    decisions = rows(case.export(parts=["csv"])["decisions.csv"])
    assert [row["to_produce"] for row in decisions] == ["true", *["false"] * 3, "true"]
    assert [each["elsewhere"] for each in case.get("redactions")] == [[name(2), name(3)], [name(4)]]
    assert name(4) in case.ask("GET", "/review/redactions").text
    assert "redacted elsewhere: 3" in case.produce("--prefix", "A")
    assert case.volume().column("SUBJECT") == ["Terms", "Plain"]

    assert case.post("redactions/1", apply=True)["emails"] == [name(2), name(3)]
    case.post("redactions/2", apply=False, emails=[name(4)])
    assert counts() == (5, {})
    assert "has no pages: 1\n  MS0000003 attachment 1" in case.produce()
    second = case.volume("VOL002")
    assert second.texts()[0].endswith("Agreed\n> [REDACTED: Privileged]")
    assert second.column("SUBJECT") == ["Re: Terms", "Fwd", "", "Other"]
    assert "depositions" not in second.letters()

    assert case.ask("DELETE", f"/v1/review/emails/{name(1)}/redactions/2").status_code == 204
    assert "(MS0000001): Released" in case.produce()
    assert "Ask Quillfeather" in case.volume("CLAWBACK001").texts()[0]
    audit = case.export(parts=["audit-log"])["audit-log.csv"]
    steps = [(r["earlier"], r["value"]) for r in rows(audit) if r["field"] == "redaction"]
    assert steps == [("", "1"), ("", "2"), ("", "1"), ("", "1"), ("2", "")]
    assert b"Quillfeather" not in audit


def test_a_withheld_attachment_leaves_in_no_other_wrapping(tmp_path):
    memo, photo = ADVICE.encode(), scan("Private")
    files = [("settle now.txt", memo), ("hours.csv", b"hour,load\n7,40"), ("home.png", photo)]
    case = Case(
        tmp_path,
        mime("Pack", "Attached", files),
        mime("Same file", "Attached", [("copy.txt", memo)]),
        mime("Inside", "Attached", [("old.eml", mime("Old", "Older", files[:1]))]),
        mime("Photo", "Attached", [("a.zip", zipped({"b.png": photo}))]),
        mime("Pasted", f"As the memo says, {ADVICE[:90]}"),
    )
    case.redact(1, reason="privileged", attachment=1)
    case.redact(1, attachment=3)
    assert "redacted elsewhere: 4" in case.produce("--prefix", "A", "--format", "native")
    first = case.volume()
    assert first.column("FILENAME") == ["", "", "hours.csv", ""]
    assert [bool(each) for each in first.column("NATIVEPATH")] == [False, False, True, False]
    assert first.pages(1)[0].split() == ["Withheld:", "Privileged", "A0000002"]
    for each in case.get("redactions"):
        case.post(f"redactions/{each['number']}", apply=True)
    case.produce()
    second = case.volume("VOL002")
    assert len(second.rows) == 7 and set(second.column("NATIVEPATH")) == {""}
    assert not re.search("indemnity|settlenow|homepng", first.letters() + second.letters())


def test_pages_carry_no_withheld_picture_and_no_redacted_caption(tmp_path, monkeypatch):
    (made := tmp_path / "made.pdf").write_bytes(pdf_with())
    (program := tmp_path / "soffice").write_text(
        f'#!/bin/sh\nfor file; do :; done; cp {made} "${{file%.docx}}.pdf"'
    )
    program.chmod(0o700)
    monkeypatch.setenv("MAILSIFT_LIBREOFFICE", str(program))
    photo, memo, album = red_picture(), io.BytesIO(docx(paragraph("Cover page"))), io.BytesIO()
    with zipfile.ZipFile(memo, "a") as package:
        package.writestr("word/media/image1.png", photo)
    Image.new("RGB", (40, 30)).save(album, "PDF", comment="Taken by Quillfeather")
    case = Case(
        tmp_path,
        mime("Photo", "From Quillfeather", [("home.png", photo)]),
        mime("Memo", "Attached", [("memo.docx", memo.getvalue())]),
        mime("Album", "Attached", [("album.pdf", album.getvalue())]),
    )
    case.redact(1, attachment=1)
    case.redact(1, "Quillfeather")
    # Letting an unread scan go does not let its file go unsearched.
    assert name(3) in case.post("redactions/2", apply=False)["emails"]
    said = case.produce("--prefix", "A", "--dry-run")
    assert f"redacted elsewhere: 2\n  {name(2)}, {name(3)}" in said


def test_a_boxed_file_does_not_go_as_the_text_of_a_redacted_message(tmp_path):
    terms = ("terms.pdf", pdf("Account 99887766"))
    inner = ("terms.eml", mime("Terms", "For Zorvalik", [terms]))
    case = Case(tmp_path, mime("FW: Terms", "See these", [terms, inner]))
    case.redact(1, attachment=1, page=1, box=[0.1, 0.1, 0.9, 0.4], words=False)
    case.redact(1, "Zorvalik")
    assert "redacted elsewhere: 1" in case.produce("--prefix", "A", "--dry-run")
    case.post("redactions/1", apply=True)
    case.produce("--prefix", "A")
    assert "99887766" not in case.volume().letters()


def test_an_interrupted_quote_of_a_withheld_file_costs_only_its_own_words(tmp_path):
    reply = f"> {ADVICE.removesuffix(' June')}\nNot before June.\n> June"
    case = Case(tmp_path, mime("Memo", "Here", [("a.txt", ADVICE.encode())]), mime("Re", reply))
    case.redact(1, attachment=1, reason="privileged")
    case.post("redactions/1", apply=True)
    case.produce("--prefix", "A")
    label = "[REDACTED: Privileged]"
    assert case.volume().texts()[2].strip().endswith(f"> {label}\nNot before June.\n> {label}")


def test_the_log_says_what_the_volume_does_with_each_member(tmp_path):
    files = [
        ("Plumtree defence.txt", b"We have none"),
        ("staff.zip", zipped({"list.txt": b"Zorvalik"})),
        ("broken.pdf", b"%PDF-1.7 and nothing more"),
        ("hours.txt", b"Nine to five"),
        ("Memo to Mr.Bush", pdf_with(drawn=INVISIBLE)),
    ]
    sent = mime("FW: Plumtree defence.txt", "(See attached file: Plumtree\ndefence.txt)", files)
    case = Case(tmp_path, sent)
    case.redact(1, attachment=1, reason="privileged", description="Legal advice")
    case.redact(1, "Zorvalik")

    def logged():
        with open_matter(case.path) as matter:
            return [(*row[1:3], *row[8:]) for row in log_entries.compiled(matter).rows[1:]]

    assert [row[2] for row in logged()] == ["Redacted", *["Withheld"] * 3, "Redacted"]
    case.produce("--prefix", "ABC")
    volume = case.volume()
    assert "plumtree" not in volume.letters()
    assert "(See attached file: [Withheld])" in volume.texts()[0]
    withheld = [text.startswith("Withheld") for text in volume.texts()]
    assert withheld == [False, *[True] * 3, False, True]
    advice = "Attorney-client privilege", "Legal advice"
    forced = "Withheld", "Personal information", "Withheld whole, since it cannot be redacted."
    case.decide(name(1), responsive=False, inspected=True)
    assert logged() == [
        ("ABC0000001", "Email", "Redacted", *advice),
        ("ABC0000002", "Attachment (text file)", "Withheld", *advice),
        ("ABC0000003", "Attachment (archive)", *forced),
        ("ABC0000004", "Attachment (PDF)", *forced),
        ("ABC0000006", "Attachment (PDF)", *forced),
    ]


def test_words_that_a_page_has_only_as_pixels_never_pass_for_covered(tmp_path):
    highlight = "/Annots[<</Subtype/Highlight/Rect[0 0 9 9]/QuadPoints[0 9 9 9 0 0 9 0]>>]"
    typed = "/Annots[<</Subtype/FreeText/Rect[72 500 272 530]/Contents(Zorvalik)/AP<</N 5 0 R>>>>]"
    look = ("/Subtype/Form/BBox[0 0 200 30]/Resources<<FONT>>", "BT /F 14 Tf (Zorvalik) Tj ET")
    files = [
        ("marked.pdf", pdf("Account 99887766", "Ask Zorvalik today", page=highlight)),
        ("typed.pdf", pdf_with("", typed, look)),
        ("scanned.pdf", pdf_with(drawn=INVISIBLE.replace("(", "(Locker 55443322 of "))),
    ]
    case = Case(tmp_path, mime("Forms", "Attached", files))
    case.redact(1, "Zorvalik")
    for attachment in (1, 3):
        case.redact(1, attachment=attachment, page=1, box=[0.218, 0.21, 0.5, 0.245], words=False)
    assert "could be found on its pages; draw boxes: 3" in case.produce(
        "--prefix", "A", "--dry-run"
    )
    for attachment in (1, 3):
        case.post(f"emails/{name(1)}/attachments/{attachment}/cleared", expect=204)
    case.produce("--prefix", "A")
    volume = case.volume()
    assert not re.search("zorvalik|99887766|55443322", volume.letters())
    # The box for the words stands on their picture, which is on the second line.
    assert pixels_of(volume, 1).crop((450, 880, 464, 930)).getextrema() == (0, 0)


def test_a_box_is_burnt_in_and_an_unread_scan_waits_for_a_look(tmp_path):
    files = [
        ("terms.pdf", pdf("Account 99887766", "The rest stays")),
        ("scan.png", scan("Anything")),
    ]
    case = Case(tmp_path, mime("Terms", "Pay into 99887766 today", files))
    page = case.ask("GET", f"/v1/review/emails/{name(1)}/attachments/1/produced/1")
    assert page.headers["content-type"] == "image/png"
    case.redact(1, attachment=1, page=2, box=[0, 0, 1, 1], expect=404)
    made = case.redact(1, attachment=1, page=1, box=[0.218, 0.21, 0.5, 0.245])["redactions"]
    assert [(each["kind"], each["text"]) for each in made] == [("box", None), ("text", "99887766")]
    assert "must look at it for the words: 1" in case.produce("--prefix", "A", "--dry-run")
    case.post(f"emails/{name(1)}/attachments/2/cleared", expect=204)
    case.produce("--prefix", "A")
    volume = case.volume()
    assert volume.texts()[1].split("\n")[1:] == ["Account [REDACTED: Personal]", "The rest stays"]
    assert (volume.column("REDACTED"), volume.rows[2]["FILENAME"]) == (
        ["Yes", "Yes", "No"],
        "scan.png",
    )
    assert "99887766" not in volume.letters()
    assert pixels_of(volume, 1).crop((560, 700, 660, 800)).getextrema() == (0, 0)


def test_words_that_arrive_after_the_redaction_are_caught(tmp_path):
    case = Case(
        tmp_path, mime("One", "Ask Quillfeather"), mime("Two", "See it", [("a.png", scan("x"))])
    )
    case.redact(1, "Quillfeather")
    with open_matter(case.path) as matter, matter.writing():
        email = store.with_originals(matter, 2)
        read = replace(email.attachments[0], text="Dear Quillfeather", status="ok", ocr=True)
        revision.revise(matter, "ann", 2, rows_of(replace(email, attachments=(read,))))
    assert [each["elsewhere"] for each in case.get("redactions")] == [[name(2)]]
    case.post("redactions/1", apply=True)
    assert "not all of the words could be found" in case.produce("--prefix", "A")
    assert case.volume().texts()[2] == "Withheld: it cannot be redacted"


def test_a_scan_that_was_never_read_is_searched_and_goes_once_it_can_be_redacted(
    tmp_path, tesseract
):
    files = [("a.png", scan("Send the sum to Quillfeather today"))]
    case = Case(tmp_path, mime("One", "Ask Quillfeather"), mime("Two", "See it", files))
    case.redact(1, "Quillfeather")
    assert f"redacted elsewhere: 1\n  {name(2)}" in case.produce("--prefix", "A", "--dry-run")
    case.post("redactions/1", apply=True)
    case.produce("--prefix", "A")
    assert case.volume().texts()[2] == "Withheld: it cannot be redacted"

    case.run("reread")
    assert f"A0000003 in VOL001 ({name(2)}): Read again" in case.produce()
    assert "Send the sum to [REDACTED: Personal] today" in case.volume("CLAWBACK001").texts()[1]


def test_an_export_looks_in_unread_scans_wherever_they_are_packed(tmp_path, tesseract):
    picture = scan("Send the sum to Quillfeather today")
    inline = f'<p>See <img src="data:image/png;base64,{b64encode(picture).decode()}">'
    case = Case(
        tmp_path,
        mime("One", "Ask Quillfeather"),
        mime("Attached", "See it", [("a.png", picture)]),
        mime("Zipped", "See it", [("a.zip", zipped({"a.png": picture}))]),
        f"Subject: Inline\nMIME-Version: 1.0\nContent-Type: text/html\n\n{inline}".encode(),
        mime("Damaged", "See it", [("a.pdf", b"%PDF-1.7 and nothing more")]),
    )
    case.redact(1, "Quillfeather")
    said = case.run("export", "--out", case.out, "--waive-privilege", "--only", "production")
    assert "Produced 1 of 5" in said
    assert f"redacted elsewhere: 3 ({name(2)}, {name(3)}, {name(4)})" in said
    assert f"may show words that were redacted elsewhere: {name(5)}." in said
    written = sorted(each.name for each in (case.out / "production").rglob("*"))
    assert written == [f"{name(5)}.eml", "emails", "production.dat"]


def test_without_tesseract_an_unread_scan_waits_for_a_decision(tmp_path):
    picture = scan("Send the sum to Quillfeather today")
    inline = f'<p>See <img src="data:image/png;base64,{b64encode(picture).decode()}">'
    case = Case(
        tmp_path,
        mime("One", "Ask Quillfeather", [("a.png", picture)]),
        mime("Zipped", "See it", [("a.zip", zipped({"a.png": picture}))]),
        f"Subject: Inline\nMIME-Version: 1.0\nContent-Type: text/html\n\n{inline}".encode(),
        mime("Damaged", "See it", [("a.pdf", b"%PDF-1.7 and nothing more")]),
    )
    case.redact(1, "Quillfeather")
    assert "cannot be read without Tesseract" in case.ask("GET", "/review/redactions").text
    page = case.ask("GET", "/review/export").text
    assert "were not read whole" in page and "2 emails will be withheld as holding a scan" in page
    said = case.run("export", "--out", tmp_path / "x", "--waive-privilege", "--only", "production")
    assert f"without Tesseract: 2 ({name(2)}, {name(3)})" in said
    assert f"without Tesseract: 2\n  {name(2)}, {name(3)}" in case.produce("--prefix", "A")
    case.post("redactions/1", apply=True, emails=[name(2)])
    case.post("redactions/1", apply=False, emails=[name(3)])
    assert set(case.get("status")["held"]) == set()


@pytest.mark.parametrize("command", ["produce", "again", "export"])
def test_files_are_searched_for_a_redaction_that_is_made_while_they_are_written(
    tmp_path, monkeypatch, command
):
    case = Case(tmp_path, mime("One", "Hello", **{"X-Note": "Quillfeather"}))
    case.receive(mime("Two", "Ask Quillfeather or Zorvalik"))
    case.decide(name(2), responsive=False)
    run = ["produce", "--prefix", "A", "--format", "native", "--waive-privilege"]
    if command == "again":
        case.run(*run, "--out", case.out)
        run = ["produce", "--again", "VOL001"]
    elif command == "export":
        run = ["export", "--waive-privilege", "--only", "production"]
    monkeypatch.setattr(staging, "flush", lambda: case.redact(2, "Quillfeather"))
    with pytest.raises(InputError, match="Someone withheld"):
        case.run(*run, "--out", tmp_path / "late")
    assert not list(tmp_path.glob("late/*"))
    if command == "export":
        case.ask("DELETE", f"/v1/review/emails/{name(2)}/redactions/1")
        monkeypatch.setattr(staging, "flush", lambda: case.redact(2, "Zorvalik"))
        assert "Produced 1 of 1" in case.run(*run, "--out", tmp_path / "late")


def test_suggestions_and_refusals(tmp_path):
    wanted = ["078-05-1120", "123456789", "4111 1111 1111 1111", "GB82 WEST 1234 5698 7654 32"]
    wanted += ["55-123456", "021000021", "4/12/1961", "hunter22", "gridweb7"]
    body = (
        "Mine is {}, SSN: {}, card {}, IBAN {}, Acct. No. {}, ABA# {}, DOB {}, password: {}.\n"
        "User ID: dana\nPW:    {}\n"
        "Not 713-853-1234, 000-12-3456, 4111 1111 1111 1112, the account 12, or password: please"
    )
    case = Case(tmp_path, mime("Numbers", body.format(*wanted)))
    assert [
        each["text"] for each in case.get(f"emails/{name(1)}/redactions")["suggestions"]
    ] == wanted
    assert [each["text"] for each in case.redact(1, wanted[0])["suggestions"]] == wanted[1:]
    for bad in (
        *({"text": "not there"}, {"text": " -- "}, {"text": "Mine", "reason": "whim"}, {}),
        *({"text": "Mine", "attachment": 1}, {"attachment": 1, "page": 1}, {"text": "x" * 30_000}),
    ):
        case.redact(1, expect=422, **bad)
    case.redact(1, attachment=1, expect=404)
    case.redact(2, "Mine", expect=404)
    case.post("redactions/9", apply=True, expect=404)
    case.add([mail("unread")])
    case.post("validation", size=1)
    case.redact(2, "Body", expect=409)
