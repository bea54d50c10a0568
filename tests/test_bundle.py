import json
import resource
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from models.bundle import VERSION, load_model, save_model
from reports.page import render_report
from sources.errors import InputError


@pytest.fixture
def copy(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "model")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def flip(content):
    return content[:500] + bytes([content[500] ^ 1]) + content[501:]


@pytest.mark.parametrize("pattern", ["manifest.json", "weights-*"])
@pytest.mark.parametrize("damage", [flip, lambda content: content[:99], lambda _: b"[]", None])
def test_a_damaged_bundle_is_refused_by_name(mailsift, sample, copy, pattern, damage):
    [path] = copy.glob(pattern)
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    refused = mailsift("score", sample, "--model", copy)
    assert (refused.returncode, refused.stdout) == (1, "")
    [line] = refused.stderr.splitlines()
    assert path.name in line and str(copy) in line


def test_a_later_format_is_refused_by_its_version(mailsift, sample, copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"version": 3}))
    assert "format version 3" in mailsift("score", sample, "--model", copy).stderr


def test_only_the_owner_can_read_a_bundle(bundle):
    assert {path.stat().st_mode & 0o777 for path in bundle.iterdir()} == {0o600}


def test_saving_again_replaces_the_model_and_keeps_other_files(copy):
    (copy / "notes.txt").write_text("mine")
    save_model(replace(load_model(copy), ranker=None, threshold=7.0), copy)
    assert load_model(copy).threshold == 7
    assert len(list(copy.glob("weights-*"))) == 1
    assert (copy / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_old_model(copy, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    before, changed = contents(copy), replace(load_model(copy), ranker=None)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(InputError, match="Cannot write"):
            save_model(changed, copy, {"report.html": "new"})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(copy) == before


SAVED_RESULTS = {
    1: ([1.86683, 26.65126, 1.97085, 3.79421], [None, None]),
    2: ([1.65140, 22.44036, 1.83181, 3.87484], [100, pytest.approx(94.3868, rel=1e-4)]),
}


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_bundle_of_every_format_opens_with_the_same_results(mailsift, tmp_path, version):
    expected, percentiles = SAVED_RESULTS[version]
    saved = Path(__file__).parent / "saved" / f"bundle-{version}"
    texts = [
        "Please raise our day-ahead BIDS to the price cap; schedule 271828 is attached.",
        "Zürich: 電力市場 und das Mittagessen am Freitag",
    ]
    source = tmp_path / "mail.jsonl"
    source.write_text("\n".join(json.dumps({"subject": "Re: bids", "text": t}) for t in texts))
    scored = mailsift("score", source, "--model", saved, "--format", "jsonl", "--explain")
    results = [json.loads(line) for line in scored.stdout.splitlines()]
    figures = [r[field] for r in results for field in ("reconstruction_error", "score")]
    assert figures == pytest.approx(expected, rel=1e-4)
    assert [r["percentile"] for r in results] == percentiles
    assert results[0]["terms"][:3] == ["bids", "schedule", "price"]
    assert "AUC" in render_report(load_model(saved).report)
