"""A matter saved in any format must open for ever. These hold invented mail."""

import lzma
from pathlib import Path, PureWindowsPath

import pytest

from review.storage import keys, store
from review.storage.matter import _address, open_matter
from tests.matters import Desk, rows

SAVED = Path(__file__).parent / "saved" / "matter-1.xz"


def test_a_matter_on_a_windows_share_has_an_address_that_sqlite_takes():
    assert (
        _address(PureWindowsPath(r"\\files\legal\a b.matter"))
        == "file:////files/legal/a%20b.matter"
    )


@pytest.mark.parametrize("version", [2, 3])
def test_a_matter_with_a_volume_opens_whole(tmp_path, version):
    saved = SAVED.with_name(f"matter-{version}.xz")
    (tmp_path / "case.matter").write_bytes(lzma.decompress(saved.read_bytes()))
    desk = Desk(tmp_path)
    status = desk.get("status")
    counts = ("emails", "responsive", "withheld", "awaiting_privilege_check")
    assert [status[name] for name in counts] == [11, 6, 1, 1]
    assert [each["emails"] for each in status["disclosures"]] == [4]
    assert desk.email("MS0000002")["grounds"] == ["attorney-client"]
    assert "Only lunch" in [each["value"] for each in desk.email("MS0000001")["history"]]
    assert desk.found("tag:hot request:2") == ["mail/lee/8.eml"]
    assert desk.found("bates:ABC0000001") == ["mail/lee/1.eml"]
    original = desk.ask("GET", "/v1/review/emails/MS0000005/original").content
    assert original.startswith(b"\xd0\xcf")
    # The redacted family stays back, since an export holds whole files.
    assert desk.produced() == [f"mail/lee/{name}" for name in ("1.eml", "5.msg", "8.eml")]
    assert [
        row["id"] for row in rows(desk.export()["decisions.csv"]) if row["to_produce"] == "true"
    ] == desk.produced()


def test_a_matter_of_version_1_opens_whole(tmp_path):
    (tmp_path / "case.matter").write_bytes(lzma.decompress(SAVED.read_bytes()))
    desk = Desk(tmp_path)
    status = desk.get("status")
    counts = (
        "emails",
        "copies",
        "responsive",
        "not_responsive",
        "withheld",
        "to_produce",
        "threads",
    )
    assert [status[name] for name in counts] == [126, 128, 23, 82, 1, 19, 24]
    assert status["counsel"] == {
        "general.counsel@example.com": 20,
        "outside-counsel.example.net": 3,
    }
    assert [(v["recall"]["lower_bound"], v["stale"]) for v in status["validations"]] == [
        (0.92, None)
    ]
    assert status["second_looks"][0]["overturned"] == 0
    assert desk.found("bids.txt") == ["forward.eml"]

    files = desk.export()
    assert sum(name.endswith(".eml") for name in files) == 19
    assert b'filename="bids.txt"' in files["production/emails/MS0000126.eml"]
    assert sum(row["field"] == "note" for row in rows(files["audit-log.csv"])) == 1

    # With other keys, mail added later would no longer meet its duplicates and threads.
    with open_matter(desk.path) as matter:
        for number, *saved in matter.run("SELECT * FROM keys").fetchall():
            email = store.with_originals(matter, number)
            made = [keys.fingerprint(email), keys.thread_keys(email), keys.sketch(email)]
            assert made == saved

    desk.decide(desk.next()["control_number"], responsive=False)
    assert desk.get("status")["undecided"] == 20
