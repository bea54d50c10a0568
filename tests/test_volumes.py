"""Volumes, through the command line and as their recipient reads them."""

import hashlib
import io
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from python_calamine import CalamineWorkbook

from review.production.rendering import office, stamping
from review.production.rendering.tiff import group4
from review.production.volumes import checking, writing
from review.storage import log
from review.storage.matter import open_matter
from sources.errors import InputError, UnreadableError
from sources.ocr.rasters import raster
from sources.reader import read_emails
from tests.document_samples import pdf_with
from tests.matters import mime, rows
from tests.volumes import RELATIONS, Case, docx, name, pages_of, paragraph, red_picture

LONG = "\n".join(f"Line {number} of the schedule." for number in range(100))


@pytest.fixture
def libreoffice():
    if not office.program():
        pytest.skip("LibreOffice is not installed")


def test_volumes_run_on_keep_families_and_read_back(tmp_path, monkeypatch):
    monkeypatch.setenv("MAILSIFT_LIBREOFFICE", "not-installed")
    monkeypatch.setattr(writing, "FILES_A_FOLDER", 4)
    files = [
        ("hours.csv", b"hour,load\n7,40\n"),
        ("turned.pdf", pdf_with(page="/Rotate 90")),
        ("broken.pdf", b"%PDF-1.7 and nothing more"),
        ("memo.docx", docx(paragraph("The memo"))),
    ]
    case = Case(
        tmp_path,
        mime("Bids þ", LONG, files, To="a@example.com, b@example.com"),
        mime("Advice", "Delay the filing"),
        mime("Markup", '#read("/etc/hostname") $x$ *y* \U0010fff0 ' + "z" * 300),
    )
    case.decide(name(2), privileged=True)
    with pytest.raises(InputError, match="--waive-privilege"):
        case.run("produce", "--out", case.out, "--prefix", "ABC")
    with pytest.raises(InputError, match="--prefix"):
        case.produce()
    preview = case.produce("--prefix", "ABC", "--dry-run")
    assert not case.out.exists()
    for said in (
        "VOL001 (pdf): ABC0000001 to ABC0000007",
        "withheld as privileged: 1\n  MS0000002",
        "could not be rendered: damaged: 1\n  MS0000001 attachment 3",
        "LibreOffice is not installed: 1\n  MS0000001 attachment 4",
        "MS0000003 (U+10FFF0)",
    ):
        assert said in preview

    case.produce("--prefix", "ABC")
    volume = case.volume()
    assert [row["BEGBATES"][-1] + row["ENDBATES"][-1] for row in volume.rows] == [
        *("12", "33", "44", "55", "66", "77")
    ]
    assert volume.column("PARENTBATES") == ["", *["ABC0000001"] * 4, ""]
    assert volume.column("ENDATTACH") == [*["ABC0000006"] * 5, "ABC0000007"]
    assert volume.lines[0] == [
        "ABC0000001",
        "VOL001",
        r"IMAGES\IMG001\ABC0000001.pdf",
        "Y",
        "",
        "",
        "2",
    ]
    assert volume.rows[4]["TEXTPATH"] == r"TEXT\TEXT002\ABC0000006.txt"
    first = volume.rows[0]
    assert (first["SUBJECT"], first["TO"]) == ("Bids þ", "a@example.com; b@example.com")
    assert (first["DATESENT"], first["TIMEZONE"]) == ("03/01/2024 09:00:00", "UTC")
    natives = {
        row["FILENAME"]: volume.read(row["NATIVEPATH"]) for row in volume.rows if row["NATIVEPATH"]
    }
    assert natives == {each: content for each, content in files if each != "turned.pdf"}
    assert volume.column("MD5HASH")[1:5] == [
        hashlib.md5(content).hexdigest() for _, content in files
    ]
    assert [page.split()[-1] for page in volume.pages(0)] == ["ABC0000001", "ABC0000002"]
    assert "Cover page" in volume.pages(2)[0]
    [markup] = volume.pages(5)
    assert '#read("/etc/hostname") $x$ *y* [U+10FFF0]' in markup and markup.count("z") == 300
    assert "delaythefiling" not in volume.letters()
    back = [email for email in read_emails([volume.folder]) if not email.attached_to]
    assert [(email.subject, [file.name for file in email.attachments]) for email in back] == [
        ("Bids þ", [each for each, _ in files]),
        ("Markup", []),
    ]

    assert "nothing new" in case.produce()
    case.receive(mime("Chart", "See it", [("chart.png", red_picture())]), mime("Late", "Just in"))
    case.decide(name(5), responsive=False)
    case.produce("--format", "tiff")
    second = case.volume("VOL002")
    assert [line[0] for line in second.lines] == ["ABC0000008", "ABC0000009"]
    page, colour = (Image.open(io.BytesIO(second.read(line[2]))) for line in second.lines)
    assert (page.size, page.info["compression"], page.info["dpi"]) == (
        (2550, 3300),
        "group4",
        (300, 300),
    )
    assert (page.getpixel((5, 5)), page.tag_v2[262], colour.format) == (255, 0, "JPEG")
    case.decide(name(5), responsive=True)
    case.produce("--format", "native")
    third = case.volume("VOL003")
    assert third.read(r"NATIVES\NATIVE001\ABC0000010.eml") == mime("Late", "Just in")

    assert case.written() == ["VOL001", "VOL002", "VOL003"]
    assert case.found("bates:ABC0000004") == ["1.eml"]
    assert "ABC0000001 to ABC0000006" in case.ask("GET", f"/review/emails/{name(1)}").text
    assert [sent["name"] for sent in case.email(name(1))["disclosures"]] == ["VOL001"]
    before = volume.files()
    shutil.rmtree(volume.folder)
    assert "Every document is the same" in case.run(
        "produce", "--out", case.out, "--again", "VOL001"
    )
    assert case.volume().files() == before


def test_a_clawback_replaces_pages_under_the_same_numbers(tmp_path):
    case = Case(
        tmp_path,
        mime("Advice", "Delay the filing" + "\nNow" * 100, [("plan.txt", b"The plan")]),
        mime("Schedule", LONG),
        mime(
            "Staff",
            "List attached",
            [("staff.csv", f"Quillfeather\n{LONG}".replace("Line", "Row").encode())],
        ),
        mime("Lunch", "Soup"),
    )
    case.produce("--prefix", "ABC")
    case.decide(name(1), privileged=True)
    case.redact(2, LONG[:2000].rpartition("\n")[0], "confidential")
    case.redact(3, "Quillfeather")
    for each in case.get("redactions"):
        case.post(f"redactions/{each['number']}", apply=False)
    case.receive(mime("New", "More"))
    assert [each["bates"] for each in case.get("status")["clawback"]] == [
        "ABC0000001 to ABC0000003"
    ]
    assert "ABC0000001 to ABC0000003 in VOL001 (MS0000001): Privileged" in case.produce()

    assert case.volume("VOL002").column("BEGBATES") == ["ABC0000009"]
    clawback = case.volume("CLAWBACK001")
    assert [list(row.values()) for row in rows(clawback.read("CLAWBACK001.csv"))] == [
        ["ABC0000001", "ABC0000003", "VOL001", "Privileged"],
        ["ABC0000004", "ABC0000005", "VOL001", "Redacted"],
        ["ABC0000006", "ABC0000007", "VOL001", "Redacted"],
    ]
    assert [page.split() for page in clawback.pages(0)] == [
        ["Withheld:", "Privileged", f"ABC000000{number}"] for number in (1, 2)
    ]
    assert [page.split()[-1] for page in clawback.pages(2)] == ["ABC0000004", "ABC0000005"]
    assert [page.split()[-1] for page in clawback.pages(4)] == ["ABC0000007", "ABC0000007.0001"]
    assert "Nothing was written" in case.produce()
    said = case.run("produce", "--out", tmp_path / "copy", "--again", "vol001")
    assert "differ from those first written: ABC0000001, " in said
    case.out = tmp_path / "copy"
    for letters in (clawback.letters(), case.volume().letters()):
        assert "delaythefiling" not in letters and "quillfeather" not in letters


def test_a_protocol_is_followed_and_remembered(tmp_path):
    case, file = Case(tmp_path, mime("One", "First")), tmp_path / "protocol.toml"
    for text, fault in {
        "": "sets nothing",
        "prefix = ABC": "not TOML",
        'prefx = "ABC"': "no setting 'prefx'",
        'prefix = "../A"': "prefix must be",
        'prefix = "A1"': "not end in a digit",
        "padding = 99": "padding should be less",
        "[fields]\nBEGBATES = false": "cannot drop BEGBATES",
        '[fields]\nTO = "From"': "two fields one name",
        '[legends]\nsecret = "机密"': "Western European",
        'prefix = "A"\npadding = 3\nstart = 1000': "no longer fit",
    }.items():
        file.write_text(text, "utf-8")
        with pytest.raises(InputError, match=fault):
            case.produce("--protocol", file)
    file.write_text(
        'prefix = "ACME-"\npadding = 4\nstart = 70\n'
        '[fields]\nbegbates = "ProdBeg"\nMD5HASH = false\n[legends]\nsource = "SOURCE CODE"',
        "utf-8-sig",
    )
    case.produce("--protocol", file)
    case.receive(mime("Two", "Second"))
    with open_matter(case.path) as matter, matter.writing():
        log.begin(matter, "ann", "direct").set_codes(2, "tag", ["confidential", "source", "hot"])
    case.produce()
    [row] = (volume := case.volume("VOL002")).rows
    assert (row["ProdBeg"], row["CONFIDENTIALITY"]) == ("ACME-0071", "CONFIDENTIAL - SOURCE CODE")
    assert "CONFIDENTIAL - SOURCE CODE" in volume.pages(0)[0]
    assert "MD5HASH" not in row and "hot" not in row.values()


@given(st.integers(0, 2**32), st.lists(st.integers(0, 699), max_size=6))
def test_a_tiff_has_just_the_ink_of_its_page(seed, inked):
    levels = np.full((700, 77), 255, np.uint8)
    levels[inked] = np.random.default_rng(seed).integers(0, 256, (len(inked), 77))
    page = Image.open(io.BytesIO(group4(levels, 160, 300)))
    assert np.array_equal(np.asarray(page), levels >= 160)


KILLED_AT = """
import os, pathlib, signal, sys
from cli.main import main
from review.production.volumes import checking
from review.production.volumes import records
where = sys.argv.pop(1)
owner, function = {"check": (checking, "check")}.get(where, (pathlib.Path, "rename"))
real = getattr(owner, function)
def killed(*arguments):
    if where == "renamed":
        real(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)
setattr(owner, function, killed)
main()
"""


def test_kills_and_two_runs_at_once_leave_no_gap_repeat_or_stray_copy(tmp_path):
    case = Case(tmp_path)
    options = [
        "review",
        "produce",
        case.path,
        "--out",
        case.out,
        "--prefix",
        "A",
        "--waive-privilege",
    ]
    for number, where in enumerate(["check", "rename", "renamed"]):
        case.receive(mime(f"Mail {number}", "Words"))
        killed = subprocess.run(
            [sys.executable, "-c", KILLED_AT, where, *options], capture_output=True
        )
        assert killed.returncode == -9, killed.stderr
    case.receive(mime("Mail 3", "Words"))
    command = [sys.executable, "-m", "cli", *options]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert case.written() == ["VOL001", "VOL002"]
    found = [row for each in ("VOL001", "VOL002") for row in case.volume(each).rows]
    assert [(row["BEGBATES"], row["SUBJECT"]) for row in found] == [
        (f"A000000{number + 1}", f"Mail {number}") for number in range(4)
    ]
    assert len(case.email(name(1))["disclosures"]) == 1


@pytest.mark.parametrize(
    ("mishap", "said"),
    [
        ("changed", "not what was written"),
        ("stray", "other files"),
        ("privileged", "Someone changed"),
    ],
)
def test_nothing_goes_if_the_files_or_the_matter_change_meanwhile(
    tmp_path, monkeypatch, mishap, said
):
    case, entries = Case(tmp_path, mime("One", "First")), checking.entries

    def after_a_mishap(folder, *arguments):
        if mishap == "privileged":
            case.decide(name(1), privileged=True)
        else:
            file = "A0000001.txt" if mishap == "changed" else "other.txt"
            (folder / "TEXT" / "TEXT001" / file).write_text("Other")
        return entries(folder, *arguments)

    monkeypatch.setattr(checking, "entries", after_a_mishap)
    with pytest.raises(InputError, match=said):
        case.produce("--prefix", "A")
    assert case.written() == [] and case.email(name(1))["disclosures"] == []


def test_office_files_lose_no_words_and_fetch_nothing(tmp_path, libreoffice):
    asked = []

    class Listener(BaseHTTPRequestHandler):
        def parse_request(self):
            asked.append(self.raw_requestline)

    (local := tmp_path / "local.png").write_bytes(red_picture())
    changed = (
        '<w:p><w:r><w:t xml:space="preserve">We will </w:t></w:r><w:del w:id="1" w:author="Al">'
        "<w:r><w:delText>hardly</w:delText></w:r></w:del><w:r><w:t> pay</w:t></w:r>"
        '<w:r><w:commentReference w:id="0"/></w:r>'
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t> unseen</w:t></w:r></w:p>"
    )
    for code, result in (("FILENAME \\p", "O:/Legal/lease.doc"), ("DATE", "May 3, 2001")):
        run = f"<w:r><w:t>{result}</w:t></w:r>"
        changed += f'<w:p><w:fldSimple w:instr=" {code} ">{run}</w:fldSimple></w:p>'
    comments = f'<w:comment w:id="0" w:author="Al">{paragraph("Marginal remark")}</w:comment>'
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        places = [f"http://127.0.0.1:{server.server_port}/a.png", local.as_uri()]
        links = "".join(
            f'<Relationship Id="p{n}" Type="{RELATIONS}/image" Target="{to}" '
            'TargetMode="External"/>'
            for n, to in enumerate(places)
        )
        shape = (
            '<w:p><w:r><w:pict><v:shape style="width:90pt;height:90pt">'
            '<v:imagedata r:id="p{}"/></v:shape></w:pict></w:r></w:p>'
        )
        fields = "".join(
            rf'{{\field{{\*\fldinst INCLUDEPICTURE "{to}" \\d}}{{\fldrslt x}}}}' for to in places
        )
        files = [
            ("a.docx", docx(changed + shape.format(0) + shape.format(1), links, comments=comments)),
            ("b.rtf", rf"{{\rtf1 Linked {fields}}}".encode()),
        ]
        case = Case(tmp_path, mime("Drafts", "Attached", files))
        case.produce("--prefix", "A")
        server.shutdown()
    volume = case.volume()
    shown = " ".join(volume.pages(1))
    assert all(word in shown for word in ("We will", "hardly", "Marginal remark", "unseen"))
    assert "O:/Legal/lease.doc\r\nMay 3, 2001" in volume.pages(1)[0]
    assert "Linked" in volume.pages(2)[0]
    assert asked == []
    for line in volume.lines[1:]:
        page = raster(volume.read(line[2]), 0, 30, 10**6)
        assert not any(red > 200 > 50 > green for _, (red, green, _) in page.getcolors(10**6))


def test_a_file_that_hangs_libreoffice_costs_only_a_slip_sheet(tmp_path, monkeypatch):
    (made := tmp_path / "made.pdf").write_bytes(pdf_with())
    (program := tmp_path / "soffice").write_text(
        "#!/bin/sh\nfor file; do case $file in *.rtf)\n"
        f'grep -q hang "$file" && sleep 100; cp {made} "${{file%.rtf}}.pdf";; esac; done'
    )
    program.chmod(0o700)
    monkeypatch.setenv("MAILSIFT_LIBREOFFICE", str(program))
    monkeypatch.setattr(office, "SECONDS", 1)
    files = [(f"{word}.rtf", rf"{{\rtf1 {word}}}".encode()) for word in ("cover", "hang", "page")]
    case = Case(tmp_path, mime("Three", "Attached", files))
    assert "took over 1 seconds: 1\n  MS0000001 attachment 2" in case.produce("--prefix", "A")
    assert [bool(path) for path in case.volume().column("NATIVEPATH")] == [
        False,
        False,
        True,
        False,
    ]


def test_a_page_that_cannot_be_drawn_costs_only_a_slip_sheet(tmp_path, monkeypatch):
    def failing(isolated, made, *arguments, real=stamping.stamped):
        if "Cover page" in pages_of(made.pdf)[0]:
            raise UnreadableError("past the limit")
        return real(isolated, made, *arguments)

    monkeypatch.setattr(stamping, "stamped", failing)
    case = Case(tmp_path, mime("One", "Attached", [("a.pdf", pdf_with())]), mime("Two", "Next"))
    assert "past the limit: 1\n  MS0000001 attachment 1" in case.produce("--prefix", "A")
    assert case.volume().column("NATIVEPATH") == ["", r"NATIVES\NATIVE001\A0000002.pdf", ""]
    assert case.volume().column("BEGBATES")[-1] == "A0000003"


def test_a_withheld_file_stays_back_if_its_slip_sheet_fails(tmp_path, monkeypatch):
    failures = [UnreadableError("past the limit")]

    def failing_once(isolated, made, *arguments, real=stamping.stamped):
        if pages_of(made.pdf)[0].startswith("Withheld") and failures:
            raise failures.pop()
        return real(isolated, made, *arguments)

    monkeypatch.setattr(stamping, "stamped", failing_once)
    case = Case(tmp_path, mime("One", "Ask Quillfeather", [("a.png", red_picture())]))
    case.redact(1, "Quillfeather")
    case.produce("--prefix", "A")
    assert not failures and case.volume().column("NATIVEPATH") == ["", ""]


def test_the_log_for_the_other_side_holds_only_what_was_recorded_for_it(tmp_path):
    lawyer = "Jo Dane <jo@law.example>"
    case = Case(
        tmp_path,
        mime(
            "=Fire him now",
            "Advice",
            [("fire him.txt", b"Draft letter")],
            From=lawyer,
            To="al@example.com",
        ),
        mime("Your divorce", "Other advice", From=lawyer),
        mime("Unchecked", "Perhaps advice", Cc=lawyer),
        mime("Prices", "Counsel said to settle. Prices are up."),
        mime("Undescribed", "More"),
        lawyers=["law.example"],
    )
    case.decide(
        name(1),
        "zelda",
        privileged=True,
        grounds=["attorney-client"],
        description="Advice on staff",
    )
    case.decide(name(2), privileged=True, responsive=False)
    case.decide(name(5), privileged=True)
    case.redact(4, "said to settle", "work-product", description="Strategy in the suit")
    case.produce("--prefix", "A")
    assert "a ground and a description for MS0000005." in case.run(
        "privilege-log", "--out", tmp_path
    )
    with CalamineWorkbook.from_path(tmp_path / "privilege-log.xlsx") as book:
        _, *entries = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    people = ["03/01/2024", f"{lawyer}*", "al@example.com", "", ""]
    assert entries[:2] == [
        [
            "MS0000001",
            "",
            "Email",
            *people,
            "Withheld",
            "Attorney-client privilege",
            "Advice on staff",
        ],
        [
            "MS0000001.1",
            "",
            "Attachment (text file)",
            *people,
            "Withheld",
            "Attorney-client privilege",
            "Attached to MS0000001",
        ],
    ]
    assert entries[2][:2] + entries[2][-3:] == [
        "MS0000004",
        "A0000001",
        "Redacted",
        "Work product",
        "Strategy in the suit",
    ]
    assert [entry[0] for entry in entries[3:]] == ["MS0000005"]
    [page] = pages_of((tmp_path / "privilege-log.pdf").read_bytes())
    assert "MS0000004" in page and not any(
        word in page.lower() for word in ("fire", "zelda", "divorce")
    )
    book = case.ask(
        "POST", "/review/privilege-log", data={"kind": "xlsx", "subjects": "true"}
    ).content
    with zipfile.ZipFile(io.BytesIO(book)) as parts:
        assert b"=Fire him now" in parts.read("xl/sharedStrings.xml")
        assert b"<f>" not in parts.read("xl/worksheets/sheet1.xml")
