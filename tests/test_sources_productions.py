"""Load files as vendors deliver them: text files, natives and families."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources import limits
from sources.options import ReadOptions
from sources.reader import read_emails, read_upload
from sources.writing import loadfile
from tests.mail_samples import dat, message, pdf, write, xlsx, zipped


def read(folder, name, data, options=None):
    paths = write(folder, {name: data if isinstance(data, bytes) else data.encode()})
    return list(read_emails(paths, options or ReadOptions()))


PRODUCTION = {
    "load.dat": b"BEGBATES|TEXTPATH|NATIVEPATH\r\n1|.\\TEXT\\A.TXT|\r\n2||Native\\b.pdf\r\n"
    b"3|Text\\gone.txt|\r\n4|..\\outside.txt|\r\n5|Text\\a.txt|b|too many\r\n",
    "Text/a.txt": b"From: a@example.com\r\nSubject: Bid\r\n\r\nThe bid",
    "Native/b.pdf": pdf("The cap"),
}


@pytest.mark.parametrize("named", ["vol/load.dat", "vol", "vol.zip"])
def test_a_load_file_reads_its_own_files_once_and_no_others(tmp_path, named):
    for name, data in PRODUCTION.items():
        (tmp_path / "vol" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vol" / name).write_bytes(data)
    (tmp_path / "vol.zip").write_bytes(zipped(PRODUCTION))
    (tmp_path / "outside.txt").write_text("secret")
    emails = list(read_emails([tmp_path / named]))
    assert [e.status for e in emails] == ["ok", "ok", "unreadable", "unreadable", "unreadable"]
    assert "The bid" in emails[0].content
    assert "The cap" in emails[1].content
    assert "leaves the load file's folder" in emails[3].reason


def test_no_link_absolute_path_or_upload_reaches_another_file(tmp_path, monkeypatch):
    (tmp_path / "vol").mkdir()
    (tmp_path / "secret.txt").write_text("secret")
    (tmp_path / "vol/link.txt").symlink_to(tmp_path / "secret.txt")
    monkeypatch.chdir(tmp_path)
    data = f"ID|TEXTPATH\n1|link.txt\n2|{tmp_path}/secret.txt\n3|secret.txt\n".encode()
    emails = [*read(tmp_path / "vol", "a.dat", data), *read_upload(f"{tmp_path}/a.dat", data)]
    assert [(e.status, e.content) for e in emails] == [("unreadable", "")] * 6


def test_a_reviewer_sees_all_that_a_native_holds(tmp_path):
    (tmp_path / "1.eml").write_bytes(message("Body", attached={"a.txt": b"Advice"}))
    (tmp_path / "2.pdf").write_bytes(pdf(""))
    data = "ID|TEXT|NATIVEPATH\n1|Body|1.eml\n2|Recognised text|2.pdf\n"
    mail, scan = read(tmp_path, "a.dat", data, ReadOptions(originals=True))
    assert (mail.content, mail.sender) == ("Body\na.txt\nAdvice", "trader@example.com")
    assert (scan.status, scan.text) == ("ok", "Recognised text")
    assert scan.attachments[0].original == pdf("")


@pytest.mark.parametrize("named", ["p/VOL1/data/a.dat", "p/VOL1", "p", "p.zip", "VOL1.zip"])
@pytest.mark.parametrize("start", ["", ".\\", "..\\", "\\VOL1\\", "VOL1/", "D:\\Out\\vol1\\"])
def test_a_load_file_in_data_finds_its_volumes_text(tmp_path, named, start):
    volume = {
        "data/a.dat": dat(["BEGBATES", "TEXTPATH"], ["A1", f"{start}TEXT\\001\\A1.txt"]),
        "Text/001/A1.txt": b"From: a@example.com\nSubject: Bid\n\nThe bid",
    }
    write(tmp_path / "p/VOL1", volume)
    packed = {"VOL1.zip": volume, "p.zip": {f"VOL1/{name}": data for name, data in volume.items()}}
    write(tmp_path, {name: zipped(files) for name, files in packed.items()})
    [email] = read_emails([tmp_path / named])
    assert (email.id, email.status, email.text[-7:]) == ("A1", "ok", "The bid")


def test_a_load_file_in_data_reaches_nothing_else_above_it(tmp_path):
    write(tmp_path, dict.fromkeys(["v/a.txt", "v/own/a.txt", "v/TEXT/a.txt", "TEXT/a.txt"], b"x"))
    (tmp_path / "v/NATIVES").symlink_to(tmp_path / "v/own")
    paths = ["a.txt", "../a.txt", "own/a.txt", "TEXT/../a.txt", "../../TEXT/a.txt"]
    paths += ["NATIVES/a.txt", "other/TEXT/a.txt"]
    emails = read(tmp_path, "v/DATA/a.dat", dat(["ID", "TEXTPATH"], *enumerate(paths)))
    emails += read(tmp_path, "v/mail/a.dat", dat(["ID", "TEXTPATH"], [1, "../TEXT/a.txt"]))
    assert [(e.status, e.content) for e in emails] == [("unreadable", "")] * 8


@pytest.mark.parametrize("column", ["Extracted Text", "Text Precedence"])
def test_a_load_file_may_be_csv(tmp_path, column):
    table = f"Control Number,{column}\nA1,Text Files/A 1.txt\n".encode()
    write(tmp_path, {"a.csv": table, "Text Files/A 1.txt": b"Subject: Bid"})
    assert [(e.id, e.text) for e in read_emails([tmp_path])] == [("A1", "Subject: Bid")]


def test_no_text_hides_behind_a_preview_or_a_slip_sheet(tmp_path):
    write(tmp_path, {"1.txt": b"See the bid", "2.xlsx": xlsx(Bids=[["the cap"]])})
    slip = "Document Produced in Native Format"
    rows = [[1, "See", "1.txt", ""], [2, slip, "", "2.xlsx"], [3, slip, "", "gone.xlsx"]]
    emails = read(tmp_path, "a.dat", dat(["ID", "TEXT", "TEXTPATH", "NATIVEPATH"], *rows))
    assert [e.status for e in emails] == ["ok", "ok", "partial"]
    assert (emails[0].text, emails[1].content[-7:]) == ("See the bid", "the cap")


def test_our_own_production_gives_back_its_natives(tmp_path):
    [path] = write(tmp_path, {"1.eml": message("Body", attached={"a.txt": b"Advice"})})
    [sent] = read_emails([path])
    row = [*loadfile.fields(sent), "1.eml"]
    loadfile.write_load_file(tmp_path / "a.dat", [*loadfile.HEADER, "NATIVEPATH"], [row])
    [back] = read_emails([tmp_path], ReadOptions(originals=True))
    assert (back.content, back.original) == (sent.content, path.read_bytes())


@given(
    st.lists(st.integers(0, 3), min_size=1, max_size=5),
    st.sampled_from(["BEGATTACH", "Parent Document ID"]),
    st.integers(1, 40),
)
def test_an_email_has_its_attachments_and_each_row_a_record(tmp_path_factory, sizes, column, chunk):
    rows, expected = [], []
    for family, size in enumerate(sizes):
        ids = [f"A{family}.{member}" for member in range(size + 1)]
        for id in ids:
            rows.append([id, ids[0] if column == "BEGATTACH" or id != ids[0] else "", f"of {id}"])
        expected += [(ids[0], [f"of {id}" for id in ids[1:]]), *((id, []) for id in ids[1:])]
    with mock.patch.object(limits, "CHUNK_BYTES", chunk):
        data = dat(["BEGBATES", column, "TEXT"], *rows)
        emails = read(tmp_path_factory.getbasetemp(), "families.dat", data)
    assert [(e.id, [file.text for file in e.attachments]) for e in emails] == expected


def test_a_family_chunks_its_faults_and_reads_no_attachment_twice(tmp_path):
    write(tmp_path, {"3.eml": message("Body", attached={"a.txt": b"Advice"})})
    rows = [[1, "0", "Hi", "", ""], [2, 1, "", "", "scan.tif"], [3, "0", "", "3.eml", ""]]
    header = ["BEGBATES", "PARENTID", "TEXT", "NATIVEPATH", "FILENAME"]
    emails = read(tmp_path, "a.dat", dat(header, *rows, [4, 3, "Advice", "", "a.txt"]))
    assert [e.status for e in emails] == ["partial", "unreadable", "ok", "ok"]
    assert [[file.name for file in e.attachments] for e in emails] == [
        ["scan.tif"],
        [],
        ["a.txt"],
        [],
    ]
