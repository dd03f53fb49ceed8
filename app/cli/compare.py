"""The `terms` and `compare` commands."""

from typing import Annotated

from typer import Option

from pagekin.cli import options as o
from pagekin.cli.output import Skips, counted, emit, one_line, progress, say, span, table
from pagekin.core.errors import UsageError


def terms(
    coll: o.Coll,
    score: Annotated[
        str, Option(help="How terms are scored: chi2, ig, mi, odds, or another in docs/methods.md.")
    ] = "chi2",
    categories: o.Categories = None,
    limit: o.Limit = 20,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Show each category's most telling terms."""
    for category, found in (
        o.collection(coll).in_scheme(scheme).terms(score, categories=categories or (), limit=limit).items()
    ):
        if json:
            emit({"category": category, "terms": found})
        else:
            say(one_line(f"{category}: {', '.join(term for term, _ in found)}"))


@o.reads_inputs
def compare(
    coll: o.Coll,
    reading: o.Reading,
    inputs: o.SomeInputs = None,
    methods: Annotated[
        str,
        Option(metavar="A,B", help="The methods to compare. By default all, or knn if settings are listed."),
    ] = "",
    k: Annotated[
        str, Option("--k", "-k", metavar="A,B", help="The numbers of neighbours to try, such as 5,15,45.")
    ] = "",
    votes: Annotated[
        str, Option(metavar="A,B", help="The votes to try, such as majority,similarity,average.")
    ] = "",
    weightings: Annotated[
        str, Option(metavar="A,B", help="The weightings to try, such as binary,tfc,ltc.")
    ] = "",
    selections: Annotated[
        str, Option(metavar="A,B", help="The term selections to try, such as chi2:500,ig:500.")
    ] = "",
    report: o.Report = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Score methods or settings on labelled input, or on held-out pages. The model is left alone."""
    try:
        counts = [int(value) for value in _split(k)]
    except ValueError:
        raise UsageError(f"--k takes whole numbers, such as 5,15,45, not {k!r}.") from None
    skips = Skips()
    with progress("Comparing", "rows") as shown:
        result = (
            o.collection(coll, progress=shown)
            .in_scheme(scheme)
            .compare(
                inputs or None,
                reading=reading,
                methods=_split(methods),
                k=counts,
                votes=_split(votes),
                weightings=_split(weightings),
                selections=_split(selections),
                on_skip=skips,
            )
        )
    if json:
        for row in result.rows:
            emit(row)
    else:
        table(
            [
                "method",
                "accuracy",
                "",
                "95% interval",
                "micro F1",
                "macro F1",
                "terms",
                "training s",
                "pages/s",
            ],
            [
                (r.name, r.accuracy, "=" * r.tied_with_best, span(r.interval), r.micro_f1, r.macro_f1, *costs)
                for r in result.rows
                for costs in [(r.terms, r.train_seconds, round(r.pages_per_second))]
            ],
        )
        say("\n= the best, or a paired test cannot tell it from the best (McNemar, 5%).")
        say(f"Trained on {counted(result.trained_on)}, tested on {result.tested_on:,}. {result.scope}")
    if report:
        from pagekin.web.comparison_report import write_comparison
        from pagekin.web.reports import report_subject

        about = report_subject(o.collection(coll).in_scheme(scheme), inputs, "a held-out part of its labels")
        write_comparison(report, result, about)
    skips.finish()


def _split(values: str) -> list[str]:
    return [value.strip() for value in values.split(",") if value.strip()]
