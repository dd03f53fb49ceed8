"""The `train` and `evaluate` commands."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.info import audit_line
from pagekin.cli.output import Skips, accuracy, counted, coverage, emit, note, progress, say, table
from pagekin.core.errors import UsageError

if TYPE_CHECKING:
    from pagekin.classifier.evaluation.metrics import Evaluation


def train(
    coll: o.Coll,
    method: Annotated[
        str | None, Option(help="The method: hybrid (the default), knn, or another in docs/methods.md.")
    ] = None,
    k: Annotated[int | None, Option("--k", "-k", help="How many neighbours vote.")] = None,
    weighting: Annotated[
        str | None,
        Option(help="How terms are weighed: class, chi2, binary, count, tf, tfidf, tfc, ltc or entropy."),
    ] = None,
    select: Annotated[
        str | None, Option(metavar="NAME:COUNT", help="Keep only the terms that score best, as in chi2:2000.")
    ] = None,
    vote: Annotated[str | None, Option(help="How neighbours vote: similarity, majority or average.")] = None,
    distance: Annotated[
        str | None, Option(help="How the distance to a neighbour is measured: cosine or euclidean.")
    ] = None,
    threshold: Annotated[
        str | None, Option(help="The rule that turns scores into labels: rcut:R, pcut, scut or fcut.")
    ] = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME_OR_FOLDER",
            help="Also learn from this sentence-transformers model, now and in later trainings.",
        ),
    ] = None,
    no_encoder: Annotated[bool, Option("--no-encoder", help="Stop using the scheme's encoder.")] = False,
    min_confidence: o.MinConfidence = None,
    precision: o.Precision = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Make a model from the labels, the category names and the unlabelled pages."""
    if no_encoder and encoder is not None:
        raise UsageError("Give --encoder or --no-encoder, not both.")
    settings: dict[str, Any] = {
        "weighting": weighting,
        "select": select,
        "vote": vote,
        "distance": distance,
        "threshold": threshold,
    }
    with progress("Training", "steps") as report:
        result = (
            o.collection(coll, progress=report)
            .in_scheme(scheme)
            .train(
                method,
                k=k,
                min_confidence=min_confidence,
                precision=precision,
                encoder=False if no_encoder else encoder,
                embedding_progress=partial(report, job="Embedding", unit="pages"),
                **settings,
            )
        )
    for line in result.notes:
        note(line)
    if result.coverage is not None:
        (note if json else say)(coverage(result.min_confidence, result.coverage))
    if json:
        return emit(result)
    for line in result.learned:
        say(line)
    categories = counted(len(result.classes), "category", "categories")
    categories += ", several a page" * result.several_labels
    source = counted(result.pages) if result.pages else "names alone"
    say(f"Trained {result.method} on {source}, for {categories}.")
    if result.unlabelled:
        say(f"It also learned from {counted(result.unlabelled, 'unlabelled page')}.")
    if result.encoder:
        say(f"Encoder: {result.encoder}.")
    fields = ", ".join(f"{name} {weight}" for name, weight in result.settings["fields"].items() if weight)
    say(f"Fields: {fields}.")
    selection = f"; selection: {result.settings['select']}" if result.settings["select"] else ""
    say(f"Weighting: {result.settings['weighting']}{selection}.")
    if result.method in ("hybrid", "knn", "genetic", "lsi"):
        budget = result.settings["budget"]
        search = f"{budget[0]} terms in {budget[1] or 'all'} ranges" if budget else "exact"
        say(f"Neighbours: {result.settings['k']}; search: {search}.")
    if result.held_out:
        say(f"Held out: {_scores(result.held_out)}\n{result.held_out.scope}")
    elif result.pages:
        say("There is no held-out score. `pagekin review --random 50` draws pages to measure the model on.")
    return note("`pagekin reclassify` applies the model to the stored pages.")


@o.reads_inputs
def evaluate(
    coll: o.Coll,
    reading: o.Reading,
    inputs: o.SomeInputs = None,
    exact: o.Exact = False,
    min_confidence: o.MinConfidence = None,
    report: o.Report = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Score the model on labelled input. With no input, cross-validate on the collection's labels."""
    skips = Skips()
    with progress("Evaluating", "pages" if inputs else "steps") as shown:
        pages = o.collection(coll, progress=shown).in_scheme(scheme)
        result = pages.evaluate(
            inputs or None, exact=exact, min_confidence=min_confidence, on_skip=skips, **reading
        )
    audit = pages.audit_score()
    if report:
        from pagekin.web.reports import report_subject, write_evaluation

        write_evaluation(report, result, report_subject(pages, inputs, "cross-validation on its labels"))
    if json:
        emit(vars(result) | {"audit": audit})
    else:
        rows = [(name, s.precision, s.recall, s.f1, s.support) for name, s in result.classes.items()]
        table(["category", "precision", "recall", "F1", "pages"], rows)
        if result.worst_confusions:
            say()
            table(["given", "taken for", "pages"], result.worst_confusions[:5])
        say(f"\n{counted(result.pages)}: {_scores(result)}\n{result.scope}")
        if audit:
            say(audit_line(audit))
    skips.finish()


def export_model(
    coll: o.Coll,
    file: Annotated[Path, Argument(metavar="FILE", help="The file to write, such as news.model.")],
    with_pages: Annotated[
        bool,
        Option("--with-pages", help="Include the labelled pages' ids and titles, for explanations to show."),
    ] = False,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Write the model to one file, with which `classify` and `serve` work without the collection."""
    result = o.collection(coll).export_model(file, with_pages=with_pages, scheme=scheme)
    if result.gone:
        note(
            f"Left out {counted(result.gone, 'labelled page')} that the sites no longer have, "
            "so some answers may differ from the collection's."
        )
    if json:
        return emit(result)
    categories = counted(len(result.categories), "category", "categories")
    return say(f"Wrote model {result.model} to {result.path}: {categories}, {result.bytes / 1e6:,.1f} MB.")


def _scores(scores: "Evaluation") -> str:
    share = accuracy(scores.accuracy, scores.interval)
    return f"accuracy {share}, micro F1 {scores.micro_f1:.1%}, macro F1 {scores.macro_f1:.1%}."
