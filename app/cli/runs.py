"""`reclassify`, `runs` and `rollback`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import accuracy, counted, coverage, emit, names, note, progress, say, span, table
from pagekin.core.errors import NotFoundError

if TYPE_CHECKING:
    from pagekin.runs.history import Run

_MOVES_SHOWN = 20


def reclassify(
    coll: o.Coll,
    query: o.Query = None,
    categories: o.Categories = None,
    sites: o.Sites = None,
    below: Annotated[float | None, Option(help="Take only the pages whose confidence is under this.")] = None,
    unseen: Annotated[
        bool, Option("--unseen", help="Take only the pages that the current model has not classified.")
    ] = False,
    exact: o.Exact = False,
    min_confidence: o.MinConfidence = None,
    precision: o.Precision = None,
    dry_run: o.DryRun = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Classify the stored pages that have no given label, as a run that can be rolled back."""
    from pagekin.parallel.memory import keep_freed_memory

    keep_freed_memory()
    with progress("Reclassifying") as report:
        run = (
            o.collection(coll, progress=report)
            .in_scheme(scheme)
            .reclassify(
                query=query or "",
                categories=categories or (),
                sites=sites or (),
                below=below,
                unseen=unseen,
                exact=exact,
                min_confidence=min_confidence,
                precision=precision,
                dry_run=dry_run,
                jobs=jobs,
                scheduler=scheduler,
            )
        )
    if run.coverage is not None:
        note(coverage(run.settings["min_confidence"], run.coverage))
    if run.resumed:
        note(f"Resumed after {counted(run.resumed)}.")
    (emit if json else _show)(run)


def runs(
    coll: o.Coll,
    run: Annotated[int | None, Argument(help="Show what moved in this run.")] = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """List the runs that are kept, or show what moved in one."""
    found = [own for own in o.collection(coll).in_scheme(scheme).runs() if run in (None, own.run)]
    if run is not None and not found:
        raise NotFoundError(f"There is no run {run}. `pagekin runs` lists those that are kept.")
    if json:
        for own in found:
            emit(own)
    elif run is not None:
        _show(found[0])
    elif found:
        table(
            [
                "run",
                "state",
                "started (UTC)",
                "model",
                "pages",
                "changed",
                "confidence",
                "held-out",
                "95% interval",
            ],
            [
                (
                    r.run,
                    r.state,
                    r.created,
                    r.model,
                    r.pages,
                    r.changed,
                    r.confidence_after,
                    r.held_out_after,
                    span(r.interval_after),
                )
                for r in found
            ],
        )
        note(f"`pagekin runs {coll} RUN` shows what moved, and which pages its score speaks for.")
    else:
        note("There are no runs yet. `pagekin reclassify` makes one.")


def rollback(
    coll: o.Coll,
    to: Annotated[
        int | None,
        Option(metavar="RUN", help="Go to the run with this number, whether it is earlier or later."),
    ] = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Go back to the earlier predictions and model. Labels stay as they are."""
    result = o.collection(coll).in_scheme(scheme).rollback(to)
    for text in result.notes:
        note(text)
    if json:
        emit(result)
    else:
        now, was = (f"run {run}" if run else "no run" for run in (result.run, result.from_run))
        say(f"Now at {now} and model {result.model}; before, {was} and model {result.from_model}.")


def _show(run: "Run") -> None:
    name, verb = (f"Run {run.run}", "changed") if run.run else ("Dry run", "would change")
    say(f"{name}, model {run.model}: {counted(run.pages)}, {run.changed:,} {verb}.")
    if run.unknown:
        say(f"In a category: {run.pages - run.unknown:,}. Unknown: {run.unknown:,}.")
    if run.confidence_after is not None:
        before = "" if run.confidence_before is None else f", from {run.confidence_before:.3f}"
        say(f"Mean confidence: {run.confidence_after:.3f}{before}")
    if run.held_out_after is not None:
        before = (
            ""
            if run.held_out_before is None
            else f", from {accuracy(run.held_out_before, run.interval_before)}"
        )
        say(f"Held-out accuracy: {accuracy(run.held_out_after, run.interval_after)}{before}. {run.scope}")
    if shown := run.moves[:_MOVES_SHOWN]:
        rows = [
            (
                "(none)" if m.before is None else names(m.before),
                names(m.after),
                m.pages,
                "".join(m.examples[:1]),
            )
            for m in shown
        ]
        table(["from", "to", "pages", "example"], rows)
    if rest := run.changed - sum(move.pages for move in shown):
        say(f"And {counted(rest)} in smaller moves.")
