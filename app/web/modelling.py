"""The screens about the model: training, its evaluation, its runs, and classifying pasted text."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pagekin.classifier.evaluation.metrics import Evaluation
from pagekin.core.errors import NotFoundError
from pagekin.core.page import Page
from pagekin.crawler.html.parse import parse_html
from pagekin.web.reading import read
from pagekin.web.reports import evaluation_plots, learning_plot
from pagekin.web.responses import Shown, language_of, render
from pagekin.web.templating import translator
from pagekin.web.watching import start, start_training

router = APIRouter()
Candidate = Annotated[int | None, Form()]  # the key of the one that the person saw
_MARKUP = re.compile(r"</[a-z][\w:-]*\s*>|<(?:!doctype|html|head|body|div|p|br|h[1-6])[\s/>]", re.IGNORECASE)


@router.get("/model")
def model(request: Request, collection: Shown) -> Response:
    info, report, t = collection.info(), collection.training_report(), translator(language_of(request))
    evaluation = Evaluation.from_dict(report["held_out"]) if report.get("held_out") else None
    curve = collection.learning_curve()
    is_stale = info.model and (info.model.changes or info.model.renamed)
    return render(
        request,
        "model.html",
        info=info,
        categories=collection.categories(),
        options=collection.kept_options(),
        notes=info.notes + ([] if is_stale else report.get("notes", [])),
        candidate=collection.candidate(),
        curve=learning_plot(curve, t) if len(curve) > 1 else None,
        evaluation=evaluation,
        plots=evaluation and evaluation_plots(evaluation, t),
    )


@router.post("/model")
def train(request: Request) -> Response:
    return start_training(request)


@router.get("/runs")
def runs(request: Request, collection: Shown, run: int | None = None) -> Response:
    kept = collection.runs()
    shown = next((own for own in kept if own.run == run or (not run and own.state == "current")), None)
    if run and not shown:
        raise NotFoundError(f"There is no finished run {run}.")
    values = {"model": collection.health().model, "candidate": collection.candidate_key()}
    return render(request, "runs.html", runs=kept, run=shown, **values)


@router.post("/runs/preview")
def preview(request: Request, candidate: Candidate = None) -> Response:
    return start(request, "preview", lambda own, _: own.apply(candidate, dry_run=True))


@router.post("/runs/apply")
def apply(request: Request, candidate: Candidate = None) -> Response:
    return start(request, "reclassify", lambda own, _: own.apply(candidate))


@router.post("/runs/rollback")
def roll_back(request: Request, to: Annotated[int | None, Form()] = None) -> Response:
    return start(request, "rollback", lambda own, _: own.rollback(to))


@router.get("/classify")
def paste(request: Request, collection: Shown) -> Response:
    return render(
        request, "classify.html", has_model=bool(collection.health().model), content="", reading=None
    )


@router.post("/classify")
def classify(request: Request, collection: Shown, content: Annotated[str, Form()] = "") -> Response:
    content = content.lstrip("\ufeff")
    is_html = content.lstrip().startswith("<") and _MARKUP.search(content)
    (answer,) = collection.classify({"html" if is_html else "text": content}, explain=True, jobs=1)
    reading = read(collection, _parsed(content) if is_html else Page(text=content), answer)
    return render(request, "classify.html", has_model=True, content=content, reading=reading)


def _parsed(html: str) -> Page:
    parsed = parse_html(html, links=False)
    return Page(title=parsed.title, text=parsed.text)
