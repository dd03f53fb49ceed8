"""Reports: HTML pages that stand alone, with their style and plots inside."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from pagekin.classifier.evaluation.metrics import UNKNOWN, Evaluation
from pagekin.web.plots import Axis, Series, chart, heat_map
from pagekin.web.templating import STATIC, Translate, environment, percent, translator

_MAPPED_CLASSES = 30  # the largest; a bigger heat map cannot be read


def write_report(path: Path, template: str, **values: Any) -> None:
    """Renders a template that extends report.html."""
    style = Markup((STATIC / "base.css").read_text("utf-8"))
    Path(path).write_text(environment().get_template(template).render(style=style, **values), "utf-8")


def write_evaluation(path: Path, evaluation: Evaluation) -> None:
    plots = evaluation_plots(evaluation, translator("en"))
    write_report(path, "evaluation_report.html", evaluation=evaluation, plots=plots)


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
    plot = heat_map(t("Confusion"), rows, columns, counts)
    if len(rows) < len(confusion):
        plot += Markup('<p class="muted">{}</p>').format(t("The {n} largest categories.", n=len(rows)))
    return plot
