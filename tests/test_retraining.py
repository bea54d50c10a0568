"""Training into a folder that holds a model, and going back."""

import shutil
from dataclasses import replace

import pytest

from cli.train import save_into
from models.bundle import load_model
from models.history import KEPT_MODELS, kept_models, replace_model
from reports.report import build_report


@pytest.fixture
def folder(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "model")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_lesser_model_is_compared_and_can_be_taken_back(mailsift, folder, capsys):
    old, before = load_model(folder), files(folder)
    card = replace(old.card, method="autoencoder", responsive=0)
    save_into(folder, replace(old, ranker=None, card=card, report=build_report(card, None, "none")))
    said, new = capsys.readouterr().err, load_model(folder)
    assert f"{old.id}  {new.id}" in said
    assert "may miss more responsive mail" in said and "Nothing measured" in said
    assert f"mailsift rollback {folder}" in said

    assert mailsift("rollback", folder).returncode == 0
    assert files(folder) == before
    assert mailsift("rollback", folder).returncode == 0
    assert load_model(folder).id == new.id
    next(folder.glob("weights-*")).write_bytes(b"damaged")
    assert mailsift("rollback", folder).returncode == 0
    assert files(folder) == before


def test_only_the_last_few_different_models_are_kept(mailsift, folder):
    model, ids = load_model(folder), []
    for threshold in [*range(KEPT_MODELS + 2), KEPT_MODELS + 1]:
        replace_model(replace(model, threshold=threshold), folder, {})
        ids.append(load_model(folder).id)
    assert list(kept_models(folder)) == ids[-3 : -3 - KEPT_MODELS : -1]
    (kept_models(folder)[ids[1]] / "report.html").unlink()
    assert mailsift("rollback", folder, "--to", ids[1]).returncode == 0
    assert load_model(folder).threshold == 1
    assert not (folder / "report.html").exists(), "it would be another model's report"


def test_a_rollback_that_cannot_be_done_changes_nothing(mailsift, folder, tmp_path):
    def refused(*arguments):
        before = files(folder)
        done = mailsift("rollback", *arguments)
        assert (done.returncode, done.stderr.count("\n"), files(folder)) == (1, 1, before)
        return done.stderr

    assert "no earlier model" in refused(folder)
    assert "No model in" in refused(tmp_path / "nowhere")
    assert not (tmp_path / "nowhere").exists() and not (folder / "previous").exists()
    replace_model(replace(load_model(folder), threshold=1), folder, {})
    assert "has not kept" in refused(folder, "--to", "../..")
    next(folder.glob("previous/*/weights-*")).write_bytes(b"damaged")
    assert "is damaged" in refused(folder)
