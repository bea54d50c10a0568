"""A matter that the first release made of tests/saved/matter-1-families-mail.tar.xz."""

import lzma
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from review.storage.matter import open_matter
from review.storage.schema import VERSION
from tests.mail_samples import untar
from tests.matters import Desk, mail

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "case.matter").write_bytes(
        lzma.decompress((SAVED / "matter-1-families.xz").read_bytes())
    )
    return path


def table(path, name):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(f"SELECT * FROM {name}").fetchall()


def test_it_keeps_its_log_and_tokens_and_is_screened_by_the_new_rules(path):
    log = table(path, "log")
    desk = Desk(path.parent)
    assert table(path, "log")[: len(log)] == log
    assert desk.produced() == [f"mail/lee/{name}" for name in ("1.eml", "5.msg", "8.eml")]
    assert "clawback list" in desk.decide("MS0000003", privileged=True)["clawback"]
    locked = Desk(path.parent, api_key="k" * 40)
    signed_in = {"Authorization": "Bearer ms_saved"}
    assert locked.ask("GET", "/v1/review/sources", headers=signed_in).status_code == 200


def test_a_check_from_before_can_be_undone(path):
    desk = Desk(path.parent)
    assert desk.post("undo")["awaiting_privilege_check"]


def test_adding_its_sources_again_fills_in_originals_and_families(mailsift, path):
    untar(SAVED / "matter-1-families-mail.tar.xz", path.parent)
    folder = path.parent / "mail"
    added = mailsift("review", "add", path, folder, check=True)
    assert "Added 0 new emails and 0 duplicates" in added.stderr
    desk = Desk(path.parent)
    assert desk.get("status")["emails"] == 11
    for name in ("5.msg", "6.msg"):
        reply = desk.ask("GET", f"/v1/review/emails/MS000000{name[0]}/original")
        assert reply.content == (folder / "lee" / name).read_bytes()
    family = desk.email("MS0000013")
    assert (family["id"], family["responsive"]) == ("L4", True)
    assert "The ladder matters" in [each["value"] for each in family["history"]]
    assert desk.produced() == ["L4", "L5", *(f"mail/lee/{n}" for n in ("1.eml", "5.msg", "8.eml"))]


def test_sources_that_have_moved_make_no_duplicates(mailsift, path):
    untar(SAVED / "matter-1-families-mail.tar.xz", path.parent)
    moved = (path.parent / "mail").rename(path.parent / "moved")
    assert "Added 0 new emails" in mailsift("review", "add", path, moved, check=True).stderr
    reply = Desk(path.parent).ask("GET", "/v1/review/emails/MS0000005/original")
    assert reply.content == (moved / "lee" / "5.msg").read_bytes()


@pytest.mark.parametrize(
    ("text", "responsive"),
    [
        ("Total 10.40 for Northeast", False),
        ("Total 10.400000006 for North east\nSaved by: Ann Lee\nReply to: desk@example.com", False),
        ("Total 10.400000006 for Northeast, which we hid", None),
    ],
)
def test_only_new_words_of_its_own_return_an_email_to_the_queue(tmp_path, text, responsive):
    same = " ".join(f"unit{number}" for number in range(20))
    desk = Desk(tmp_path, [mail("a", f"{same}\nTotal 10.400000006 for Northeast")])
    desk.decide("a", responsive=False)
    with closing(sqlite3.connect(desk.path)) as database, database:
        database.execute("UPDATE emails SET revision = 0")
    assert desk.add([mail("a", f"{same}\n{text}")]).known == 1
    assert desk.email("a")["responsive"] is responsive


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_format_gets_the_tables_of_a_new_matter(tmp_path, version):
    def layout(path):
        with open_matter(path, create=True) as matter:
            listed = matter.run("SELECT type, name FROM sqlite_master").fetchall()
            return {
                (kind, name): list(map(tuple, matter.run(f"PRAGMA table_info({name})")))
                for kind, name in listed
            }

    saved = SAVED / f"matter-{version}.xz"
    (tmp_path / "old").write_bytes(lzma.decompress(saved.read_bytes()))
    assert layout(tmp_path / "old") == layout(tmp_path / "new")


def test_a_killed_migration_leaves_the_matter_as_it_was(path):
    before = {name: table(path, name) for name in ("emails", "contents", "log", "tokens")}
    killed = (
        "import os, sys, pathlib; from review.storage import matter, migration\n"
        "migration._replay_exports = lambda _: os._exit(9)\n"
        "with matter.open_matter(pathlib.Path(sys.argv[1])): pass"
    )
    assert subprocess.run([sys.executable, "-c", killed, path], check=False).returncode == 9
    assert {name: table(path, name) for name in before} == before
    assert Desk(path.parent).get("status")["responsive"] == 11
