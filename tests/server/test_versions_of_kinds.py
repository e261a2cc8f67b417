"""Every kind and task that scores rows alone can be kept, served and monitored."""

from contextlib import closing

import pytest

from clauselens.errors import SettingError
from clauselens_server.errors import Conflict
from clauselens_server.models.kinds import kind_of
from clauselens_server.reading.incoming import _as_records
from clauselens_server.records.versions import VersionRequest
from clauselens_server.settings import Settings
from clauselens_server.versions.challenger import FEWEST_LABELS
from clauselens_server.workspace import Workspace
from tests.kinds import STARTERS, finished


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    with closing(Workspace(Settings(home=tmp_path_factory.mktemp("home"), warm_up=False))) as workspace:
        yield workspace


@pytest.mark.parametrize("name", STARTERS)
def test_a_version_answers_as_its_run_and_its_own_rows_raise_no_alert(work, name, tmp_path):
    run = finished(work, name)
    kind, scene = kind_of(run), work.history.scene(run.id)
    if not kind.scores_rows_alone:
        with pytest.raises(Conflict, match="past"):
            work.versions.keep(run.id, VersionRequest(name=name))
        return
    kept = work.versions.keep(run.id, VersionRequest(name=name))
    (tmp_path / "file").write_bytes(work.history.model_file(run.id))
    uploaded = work.versions.add_file(tmp_path / "file", name, log=True)
    assert uploaded.fingerprint == kept.fingerprint

    table, model = scene.rows.table, scene.snapshot.model
    rows, keys = _as_records(table[list(run.features)]), list(range(len(table)))
    expected = kind.predictions(scene.rows, model, table[list(run.features)], None)
    for version in (kept, uploaded):
        opened = work.versions.open(version.id)
        assert (
            opened.served.predict(rows[:2], keys[:2], None, 3)["predictions"] == expected["predictions"][:2]
        )
        assert opened.served.predict(rows, keys, None, 3)["predictions"] == expected["predictions"]
        health = opened.monitor.health()
        assert (health.rows, health.alerts) == (len(table), [])
        if health.features and health.features[0].effect is not None:
            assert sum(feature.effect for feature in health.features) == pytest.approx(health.score_change)

    if kind.has_target:
        opened = work.versions.open(kept.id)
        assert opened.served.add_labels(keys, _as_records(scene.rows.targets(model.target))).joined == len(
            keys
        )
        assert opened.monitor.health().metrics.keys() >= kept.metrics.keys() - {"loss"}
        if name == "adopted" or len(keys) < FEWEST_LABELS:
            with pytest.raises((SettingError, Conflict), match=r"cannot learn|needs 100 labelled"):
                opened.challenger.challenge()
        else:
            assert work.versions.keep_challenger(kept.id, "next", None).follows == kept.id
