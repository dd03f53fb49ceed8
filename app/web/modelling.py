"""The screens about the model: training, its evaluation, and classifying pasted text."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pagekin.classifier.evaluation.metrics import Evaluation
from pagekin.collection import Collection
from pagekin.web.jobs import Job, JobStatus
from pagekin.web.reports import evaluation_plots
from pagekin.web.responses import Served, language_of, redirect, render
from pagekin.web.templating import translator

router = APIRouter()


@router.get("/model")
def model(request: Request, collection: Served) -> Response:
    job = request.app.state.jobs.latest("train", "reclassify") or JobStatus()
    if job.running:
        return render(request, "job.html", job=job)
    info = collection.info()
    report = collection.training_report() if info.model else {}
    evaluation = Evaluation.from_dict(report["held_out"]) if report.get("held_out") else None
    plots = evaluation and evaluation_plots(evaluation, translator(language_of(request)))
    notes = info.notes + report.get("notes", [])
    return render(request, "model.html", info=info, job=job, notes=notes, evaluation=evaluation, plots=plots)


@router.post("/model")
def start_job(request: Request, collection: Served, train: Annotated[bool, Form()] = False) -> Response:
    def work(own: Collection, job: Job) -> object:
        if train:
            own.train()
        job.begin("reclassify")
        return own.reclassify()

    request.app.state.jobs.start("train" if train else "reclassify", collection, work)
    return redirect("/model")


@router.get("/classify")
def paste(request: Request, collection: Served) -> Response:
    has_model = bool(collection.health().model)
    return render(request, "classify.html", has_model=has_model, content="", answer=None)


@router.post("/classify")
def classify(request: Request, collection: Served, content: Annotated[str, Form()] = "") -> Response:
    kind = "html" if content.lstrip().startswith("<") else "text"
    (answer,) = collection.classify({kind: content}, explain=True, jobs=1)
    return render(request, "classify.html", has_model=True, content=content, answer=answer)
