# ruff: noqa: F401, F811
import orjson
import pytest

from pagekin.core.errors import DamagedError, NotFoundError
from pagekin.indexer.catalog.runs import RUNS_KEPT
from support.operating import predictions, record, swap_labels, trained


def pointers(result):
    return result.run, result.model


def test_rollback_restores_predictions_and_model_but_not_labels(trained):
    trained.reclassify()
    before, facets = predictions(trained), trained.search("wb", sources=["predicted"]).facets
    swap_labels(trained)
    trained.train()
    trained.reclassify()
    after = predictions(trained)
    assert trained.search("wb", sources=["predicted"]).facets != facets
    assert pointers(trained.rollback()) == (1, 1)
    assert predictions(trained) == before and trained.search("wb", sources=["predicted"]).facets == facets
    assert trained.page("p0").labels == ("sport",) and trained.info().model.model == 1
    assert pointers(trained.rollback(to=2)) == (2, 2) and predictions(trained) == after


def test_rollback_takes_one_step_at_a_time(trained):
    trained.train("knn")
    trained.reclassify()
    trained.train("knn")
    assert [pointers(trained.rollback()) for _ in range(2)] == [(1, 2), (None, 2)]
    assert predictions(trained) == {}
    with pytest.raises(NotFoundError, match="Nothing earlier"):
        trained.rollback()


def test_a_model_that_was_rolled_back_is_not_gone_back_to(trained):
    trained.train("knn")
    assert pointers(trained.rollback()) == (None, 1)
    trained.train("knn")
    assert pointers(trained.rollback()) == (None, 1)


def test_rollback_refuses_a_damaged_model(trained):
    (old,) = trained.store.models_folder.iterdir()
    trained.train("knn")
    old.unlink()
    with pytest.raises(DamagedError, match="Nothing was rolled back"):
        trained.rollback()
    assert trained.info().model.model == 2


def test_pruning_keeps_what_the_kept_runs_inherit(trained):
    trained.reclassify()
    swap_labels(trained)
    trained.train("knn")
    history = []
    for n in range(RUNS_KEPT + 2):
        trained.reclassify(query=f"w{'bcdefghij'[n]}")
        history.append(predictions(trained))
    trained.train("knn")
    assert len(trained.runs()) == RUNS_KEPT and len(list(trained.store.models_folder.iterdir())) == 2
    trained.rollback()
    for earlier in history[-2 : -RUNS_KEPT - 1 : -1]:
        trained.rollback()
        assert predictions(trained) == earlier and len(earlier) == 300
    with pytest.raises(NotFoundError):
        trained.rollback()
    with pytest.raises(NotFoundError, match="pruned"):
        trained.export(changed_in=trained.info().run)


def test_export_of_what_a_run_changed(trained, tmp_path):
    trained.reclassify()
    before = predictions(trained)
    trained.add([record(1000)])
    swap_labels(trained)
    trained.train()
    run, after = trained.reclassify(), predictions(trained)
    changed = {page for page in after if page not in before or before[page][0] != after[page][0]}
    file = tmp_path / "changed.jsonl"
    assert trained.export(file, changed_in=run.run) == run.changed
    assert {orjson.loads(line)["id"] for line in file.read_bytes().splitlines()} == changed
    on_site = sum(int(page[1:]) % 3 == 0 for page in changed)
    assert trained.export(file, changed_in=run.run, sites="site0.example") == on_site
    with pytest.raises(NotFoundError):
        trained.export(file, changed_in=9)
