# ruff: noqa: F401, F811
import orjson
import pytest

from pagekin import Collection
from pagekin.core.errors import NotFoundError, UsageError
from pagekin.core.page import Page, Record
from pagekin.ingest.blocks import prepare_block
from pagekin.ingest.new_pages import predict_new
from pagekin.ingest.result import Added
from pagekin.ingest.storing import Ingest
from support.operating import command, predictions, record, small_blocks, swap_labels, trained
from support.sites import page, serve


class Stop(Exception):
    pass


def interrupt(pages, after=100, **options):
    def stop(done, total):
        if done >= after:
            raise Stop

    with pytest.raises(Stop), Collection(pages.store.path, progress=stop) as own:
        own.reclassify(**options)


def crawl_in(pages, *records):
    """What a crawl does with the pages that it has fetched."""
    block = prepare_block(pages.store.catalog.analysis, [Record(Page(**own)) for own in records])
    predict_new(pages.store, block.segment, Ingest(pages.store, "crawl", Added()).commit(block), Added())


def test_stored_pages_get_the_answers_of_classify(trained, small_blocks):
    run = trained.reclassify()
    assert (run.run, run.pages, run.changed) == (1, 300, 300)
    answers, stored = trained.classify([record(n) for n in range(80, 380)], jobs=1), predictions(trained)
    assert stored == {a.id: (a.labels, pytest.approx(a.confidence, abs=2e-4)) for a in answers}
    assert trained.info().labelled == 80 and trained.reclassify(jobs=1).changed == 0


def test_a_dry_run_changes_nothing_and_foretells_the_run(trained):
    trained.reclassify()
    before = predictions(trained)
    swap_labels(trained)
    trained.train()
    stored = list(trained.store.catalog.db.connection.iterdump())
    preview = trained.reclassify(dry_run=True)
    assert preview.run is None and list(trained.store.catalog.db.connection.iterdump()) == stored
    run, after = trained.reclassify(), predictions(trained)
    assert preview.moves == run.moves == trained.runs()[0].moves
    assert run.changed == sum(before[page][0] != after[page][0] for page in after) > 100
    assert {(move.before, move.after) for move in run.moves[:2]} == {
        (("food",), ("sport",)),
        (("sport",), ("food",)),
    }
    assert all(after[page][0] == move.after for move in run.moves for page in move.examples)


def test_a_rename_moves_nothing(trained):
    trained.reclassify()
    trained.rename("food", "cooking")
    assert trained.reclassify().changed == 0


def test_limits_choose_pages_and_the_rest_keep_their_predictions(trained):
    trained.reclassify()
    before = predictions(trained)
    middle = sorted(confidence for _, confidence in before.values())[30] + 1e-4
    assert 30 < trained.reclassify(below=middle, dry_run=True).pages < 300
    assert trained.reclassify(below=0, dry_run=True).pages == trained.reclassify(unseen=True).pages == 0
    food = sum(labels == ("food",) for labels, _ in before.values())
    assert trained.reclassify(categories="food", dry_run=True).pages == food
    with_word = sum("wb" in record(n)["text"].split() for n in range(80, 380))
    assert trained.reclassify(query="wb", dry_run=True).pages == with_word > 0
    swap_labels(trained)
    trained.train()
    assert trained.reclassify(sites="site0.example").pages == 100
    after = predictions(trained)
    assert {int(page[1:]) % 3 for page in before if before[page] != after[page]} == {0}
    assert trained.reclassify(unseen=True).pages == 200
    with pytest.raises(UsageError):
        trained.reclassify(below=80)


def test_an_interrupted_run_is_unseen_and_resumes(trained, small_blocks):
    interrupt(trained)
    assert predictions(trained) == {} and [run.state for run in trained.runs()] == ["unfinished"]
    trained.add([record(80, topic=1)])
    run = trained.reclassify()
    resumed = predictions(trained)
    assert (run.run, run.pages) == (1, 300) and 99 <= run.resumed < 300
    assert trained.reclassify().resumed == 0 and predictions(trained) == resumed


@pytest.mark.parametrize(
    "change",
    [swap_labels, Collection.train, lambda pages: pages.add([record(0, topic=1)])],
    ids=["labels", "model", "a labelled page's text"],
)
def test_a_change_starts_the_run_afresh(trained, small_blocks, change):
    interrupt(trained)
    change(trained)
    assert trained.reclassify().resumed == 0 and len(trained.runs()) == 1


def test_other_settings_start_the_run_afresh(trained, small_blocks):
    interrupt(trained, min_confidence=0.9)
    assert trained.reclassify().resumed == 0


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("limits", [{}, {"sites": "site0.example"}])
def test_what_a_crawl_predicts_meanwhile_is_kept(trained, earlier, limits):
    if earlier:
        trained.reclassify()
    waiting = [[record(1001), record(84, topic=2)]]
    with Collection(trained.store.path) as other:
        trained.progress = lambda *_: waiting and crawl_in(other, *waiting.pop())
        trained.reclassify(**limits)
    found = predictions(trained)
    assert (found["p1001"][0], found["p84"][0]) == (("money",), ("space",)) and "p87" in found


def test_a_crawl_that_dies_before_predicting_is_made_good_by_the_next(trained, serve, monkeypatch):
    site = serve({"/": page(record(1001)["text"])})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("pagekin.crawl.storing.predict_new", lambda *_: 1 / 0)
        trained.crawl(site.url, delay=0, jobs=1)
    assert trained.crawl(site.url, delay=0, jobs=1).added == 0
    assert [labels for labels, _ in predictions(trained).values()] == [("money",)]


def test_without_a_model_or_a_collection(tmp_path):
    pages = Collection(tmp_path / "new")
    with pytest.raises(NotFoundError, match="not a collection"):
        pages.reclassify()
    assert not pages.store.path.exists()
    pages.add([record(1)])
    with pytest.raises(NotFoundError, match="train"):
        pages.reclassify()


def test_the_commands(trained):
    path = trained.store.path
    run = orjson.loads(command("reclassify", path, "--json").stdout)
    assert (run["run"], run["pages"], run["changed"]) == (1, 300, 300)
    assert "food" in command("runs", path, 1).stdout
    assert len(command("export", path, "--changed-in", 1).stdout.splitlines()) == 300
    assert "no run" in command("rollback", path).stdout and command("rollback", path).returncode == 1
