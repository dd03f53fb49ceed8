"""The `classify` command."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import Skips, counted, coverage, emit, names, note, one_line, progress, say
from pagekin.core.errors import UsageError

if TYPE_CHECKING:
    from pagekin.core.explanation import Explanation, Terms
    from pagekin.models.classify import Classified

_NEIGHBOURS_SHOWN = 5


@o.reads_inputs
def classify(
    coll: Annotated[
        Path, Argument(metavar="COLL", help="The collection's folder, or a file from `export-model`.")
    ],
    reading: o.Reading,
    inputs: o.SomeInputs = None,
    text: Annotated[list[str] | None, Option(help="A text to classify. Give it again for each text.")] = None,
    exact: o.Exact = False,
    explain: Annotated[
        bool, Option("--explain", help="Show the neighbours and terms behind each answer.")
    ] = False,
    min_confidence: o.MinConfidence = None,
    precision: o.Precision = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            callback=o.checked_output,
            help="Write a copy of the input table to this file, with the answers added.",
        ),
    ] = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Classify the pages in files, at URLs or given as text. Nothing is stored."""
    if not inputs and not text:
        raise UsageError("Give a file, folder or URL to classify, or --text.")
    if output and (text or len(inputs or ()) != 1):
        raise UsageError("--output writes one table back. Give just that table as input.")
    if output:
        from pagekin.corpora.writers.output import TABLE_FORMATS, output_format

        output_format(output, TABLE_FORMATS)  # a wrong name is refused before the work
    given: list[Any] = [
        *(inputs or ()),
        *({"id": f"text {n}", "text": own} for n, own in enumerate(text or (), 1)),
    ]
    skips, written = Skips(), {}
    schemes: dict[str, Classified] = {}
    with progress("Classifying") as report:
        for answer in _classifier(coll, scheme, min_confidence, precision)(
            given, exact=exact, explain=explain, on_skip=skips, jobs=jobs, scheduler=scheduler, **reading
        ):
            schemes = getattr(answer, "schemes", {"": answer})
            if output:
                written[answer.place] = [
                    cell for own in schemes.values() for cell in (own.labels, own.confidence)
                ]
                report(len(written), None)
            if json:
                emit(answer)
            elif not output:
                for name, own in schemes.items():
                    cells = (
                        f"{name}: " * bool(name) + names(own.labels),
                        f"{own.confidence:.3f}",
                        own.id,
                        own.reason,
                    )
                    print("\t".join(map(one_line, cells)).rstrip())
                    if own.explanation:
                        _explain(own.explanation)
    if output and inputs:
        from pagekin.corpora.options import ReadOptions
        from pagekin.corpora.writers.write_back import write_back

        write_back(Path(inputs[0]), output, written, ReadOptions(**reading), list(schemes)[1:])
        note(f"Wrote {output} with answers for {counted(len(written), 'row')}.")
    skips.finish()


def _classifier(
    path: Path, scheme: str | None, min_confidence: float | None, precision: float | None
) -> Callable[..., Iterator["Classified"]]:
    """`classify_lazily` of the collection, or of the model's file, with the threshold filled in."""
    if path.is_file():
        from pagekin.models.shipped import Model

        if scheme or precision is not None:
            raise UsageError(
                "A model's file has one scheme, and no labels to measure a precision on. Give --scheme to "
                "`export-model` and --precision to `train`, or use --min-confidence."
            )
        return partial(Model.load(path).classify_lazily, min_confidence=min_confidence)
    pages = o.collection(path).in_scheme(scheme)
    if precision is not None and min_confidence is None and (scheme or not pages.schemes()[1:]):
        note(coverage(*pages.threshold_for(precision)))
    return partial(pages.classify_lazily, min_confidence=min_confidence, precision=precision)


def _explain(why: "Explanation") -> None:
    if why.copy_of:
        say(f"  It is a near-copy of {one_line(why.copy_of)}, and takes its labels. The scores alone say:")
    for own in (why, *why.others):
        if own.rival:
            parts = ", ".join(f"{name} {value:+.2f}" for name, value in own.parts.items())
            say(f"  {own.winner} leads {own.rival} by {own.margin:.2f} in log-odds: {parts}")
        for heading, terms in (("for", own.terms_for), ("against", own.terms_against)):
            if terms:
                say(f"  {heading}: {_terms(terms)}")
    for neighbour in why.neighbours[:_NEIGHBOURS_SHOWN]:
        caption = one_line(f"{neighbour.title[:40]} ({neighbour.id})") if neighbour.id else ""
        say(f"  {neighbour.similarity:.3f} {names(neighbour.labels)}  {caption}".rstrip())
        say(f"        shares {_terms(neighbour.shared_terms)}")
    if why.ranges:
        categories = ", ".join(dict.fromkeys(own.category for own in why.ranges))
        searched = counted(sum(own.pages for own in why.ranges))
        say(f"  searched {len(why.ranges)} of {why.range_count} ranges ({searched}): {categories}")


def _terms(terms: "Terms") -> str:
    return ", ".join(f"{term} {value:.2f}" for term, value in terms)
