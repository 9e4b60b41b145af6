import json
import zipfile

import pytest

from preflab.core.dataset import Column
from preflab.core.problem import InputError
from preflab.data.steps import SetVariable
from preflab.study import file
from preflab.study.document import DataItem
from preflab.study.file import open_study, save_study
from preflab.study.run import Run
from tests.support import cached_example, warnings_of


@pytest.fixture
def saved(tmp_path):
    save_study(cached_example("conditional-logit"), tmp_path / "study.preflab")
    return tmp_path / "study.preflab"


def rewrite(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, old in members.items():
            archive.writestr(member, content(old) if member == name else old)


def test_a_newer_format_is_refused_by_name(saved):
    rewrite(saved, "format.json", lambda _: json.dumps({"format": 99, "version": "7.1"}))
    with pytest.raises(InputError, match=r"saved by PrefLab 7\.1 in study format 99"):
        open_study(saved)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(b""),
        lambda path: rewrite(path, "study.json", lambda old: old.replace(b'"cells"', b'"other"')),
        lambda path: rewrite(path, "study.json", lambda _: b"[]"),
        lambda path: rewrite(path, "arrays/1.npy", lambda old: old.replace(b"<f8'", b"|O' ")),
        lambda path: rewrite(path, "arrays/1.npy", lambda old: old[:200]),
    ],
)
def test_a_damaged_study_gets_a_plain_message(saved, damage):
    damage(saved)
    with pytest.raises(InputError, match="damaged"):
        open_study(saved)


def test_an_archive_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(file, "_MOST_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        open_study(saved)


def test_a_run_is_stale_only_when_its_own_columns_change():
    study = cached_example("conditional-logit")
    (item,), (run,) = study.all(DataItem), study.all(Run)
    unused = study.put(item.replace(steps=(SetVariable(column="age", label="Age"),)))
    assert not unused.is_stale(run)
    dearer = item.source.with_column(Column.of("cost", item.source.numbers("cost") + 1))
    assert study.put(item.replace(source=dearer)).is_stale(run)
    assert study.remove(item.id).is_stale(run)
    assert "Out of date" in warnings_of(run.result(stale=True))
