"""The tutorial's commands, run as written on the invented sample."""

import re
import shlex
import shutil
from pathlib import Path

from typer.testing import CliRunner

from cli.demo import SAMPLE
from cli.review.app import app
from tests.matters import Desk, mime
from tests.volumes import Volume

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


def collect(folder):
    for name in "mail", "vendor", "later":
        (folder / name).mkdir()
    shutil.copy(SAMPLE / "tour.mbox", folder / "mail" / "alee.mbox")
    rows = ["þDOCIDþ\x14þSUBJECTþ\x14þTEXTþ", "þV1þ\x14þPeakþ\x14þOur bids for the peakþ"]
    (folder / "vendor" / "load.dat").write_text("\n".join(rows), "utf-8")
    (folder / "later" / "1.eml").write_bytes(mime("Late", "One more schedule"))
    (folder / "terms.txt").write_text("bid* W/5 peak\n")


def test_the_commands_take_a_case_to_a_second_volume_and_a_clawback(tmp_path, monkeypatch):
    collect(tmp_path)
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text("utf-8"), re.S)
    for line in "".join(blocks).replace("\\\n", "").splitlines():
        match shlex.split(line, comments=True):
            case ["export", *_]:
                pass
            case ["mailsift", "serve", "--matter", "case.matter"]:
                desk = Desk(tmp_path)
                desk.decide("V1", responsive=True)
            case ["mailsift", "review", *arguments]:
                done = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert done.exit_code == 0, done.output
                if "later/" in arguments:
                    desk.decide("MS0000007", responsive=True)
                    desk.decide("V1", privileged=True)
            case _:
                raise AssertionError(f"No test runs: {line}")
    out = tmp_path / "production"
    assert Volume(out / "VOL001").column("SUBJECT") == ["Peak"]
    assert Volume(out / "VOL002").column("BEGBATES") == ["ABC0000002"]
    assert "ABC0000001" in (out / "CLAWBACK001" / "CLAWBACK001.csv").read_text("utf-8")
    assert (tmp_path / "record" / "methods.html").is_file()
