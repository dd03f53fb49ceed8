"""Reports: HTML pages that stand alone, with their style and plots inside."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from markupsafe import Markup

from pagekin.classifier.evaluation.metrics import UNKNOWN, Evaluation
from pagekin.collection import Collection
from pagekin.models.learning_curve import Score
from pagekin.version import __version__
from pagekin.web.plots import Axis, Series, chart, heat_map
from pagekin.web.templating import STATIC, Translate, environment, percent, translator

_MAPPED_CLASSES = 30  # the largest; a bigger heat map cannot be read


def write_report(path: Path, template: str, about: Mapping[str, str], **values: Any) -> None:
    """Renders a template that extends report.html. `about` says what was measured."""
    style = Markup((STATIC / "base.css").read_text("utf-8"))
    about = {**about, "Made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC, by pagekin {__version__}"}
    page = environment().get_template(template).render(style=style, about=about, **values)
    Path(path).write_text(page, "utf-8", "replace")


def report_subject(collection: Collection, inputs: Sequence[object] | None, otherwise: str) -> dict[str, str]:
    """What a report is about. Only names are given, since a report is passed around."""
    info = collection.info()
    about = {"Collection": f"{collection.path.name}, {info.pages:,} pages, {info.labelled:,} labelled"}
    if model := info.model:
        about["Current model"] = f"number {model.model}, {model.method}, trained {model.created} UTC"
    return about | {"Input": ", ".join(Path(str(own)).name for own in inputs or ()) or otherwise}


def write_evaluation(path: Path, evaluation: Evaluation, about: Mapping[str, str]) -> None:
    plots = evaluation_plots(evaluation, translator("en"))
    write_report(path, "evaluation_report.html", about, evaluation=evaluation, plots=plots)


def learning_plot(curve: Sequence[Score], t: Translate) -> Markup:
    notes = [f"{score.labels:,}: {score.accuracy:.0%}" for score in curve]
    lows, highs = ([(score.labels, score.interval[end]) for score in curve] for end in (0, 1))
    series = [
        Series(t("Accuracy"), [(score.labels, score.accuracy) for score in curve], notes=notes),
        Series(t("95% interval"), [*lows, *reversed(highs), lows[0]], guide=True),
    ]
    axes = Axis(t("Labelled pages"), format="{:,g}".format), Axis(t("Accuracy"), (0, 1), format=percent)
    return chart(t("Accuracy as labels are added"), series, *axes)


def evaluation_plots(evaluation: Evaluation, t: Translate) -> dict[str, Markup]:
    bins, curve = evaluation.reliability, evaluation.coverage
    notes = [f"{said:.0%} → {was:.0%} ({pages:,})" for said, was, pages in bins]
    return {
        "confusion": _confusion(evaluation, t),
        "reliability": chart(
            t("Reliability"),
            [
                Series(t("This model"), [(said, was) for said, was, _ in bins], notes=notes),
                Series(t("Perfectly calibrated"), [(0, 0), (1, 1)], guide=True),
            ],
            Axis(t("Confidence"), (0, 1), format=percent),
            Axis(t("Accuracy"), (0, 1), format=percent),
        ),
        "coverage": chart(
            t("Precision against coverage"),
            [Series(t("Precision"), [(share, precision) for _, share, precision in curve], dots=False)],
            Axis(t("Share of pages kept, surest first"), (0, 1), format=percent),
            Axis(t("Precision"), (min([0.95, *(row[2] for row in curve)]), 1), format=percent),
        ),
    }


def _confusion(evaluation: Evaluation, t: Translate) -> Markup:
    confusion = evaluation.confusion
    rows = sorted(sorted(confusion, key=lambda name: -evaluation.classes[name].support)[:_MAPPED_CLASSES])
    columns = rows + [UNKNOWN] * any(UNKNOWN in confusion[name] for name in rows)
    counts = [[confusion[name].get(column, 0) for column in columns] for name in rows]
    others = [sum(confusion[name].values()) - sum(shown) for name, shown in zip(rows, counts, strict=True)]
    if any(others):
        columns.append(t("(other)"))
        counts = [[*shown, rest] for shown, rest in zip(counts, others, strict=True)]
    columns = [t("(unknown)") if name == UNKNOWN else name for name in columns]
    plot = heat_map(t("Confusion"), rows, columns, counts)
    if len(rows) < len(confusion):
        plot += Markup('<p class="muted">{}</p>').format(t("The {n} largest categories.", n=len(rows)))
    return plot
