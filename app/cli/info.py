"""The `info` command."""

from typing import TYPE_CHECKING

from pagekin.cli import options as o
from pagekin.cli.output import accuracy, counted, emit, note, say, table

if TYPE_CHECKING:
    from pagekin.admin.info import AuditScore


def info(coll: o.Coll, scheme: o.Scheme = None, json: o.Json = False) -> None:
    """Show the pages, labels and model, and whether retraining is due."""
    collection = o.collection(coll).in_scheme(scheme)
    found, schemes = collection.info(), collection.schemes()
    for line in found.notes:
        note(line)
    if json:
        return emit(vars(found) | ({"schemes": schemes} if schemes[1:] else {}))
    if schemes[1:]:
        say(
            f"Schemes: {', '.join(schemes)}. What follows is about {scheme or schemes[0]}; "
            "--scheme shows another."
        )
    unknown = f" ({found.unknown:,} as unknown)" if found.unknown else ""
    say(
        f"{counted(found.pages)}: {found.labelled:,} labelled, {found.predicted:,} predicted{unknown}, "
        f"{f'{found.outside:,} in no category, ' if found.outside else ''}{found.copies:,} near-copies."
    )
    if found.model_labelled:
        say(f"A language model has labelled {counted(found.model_labelled, 'other page')}.")
    say(
        f"Format {found.format}, {found.analysis['segmenter']}, {counted(found.segments, 'segment')}, "
        f"{found.bytes / 1e6:,.1f} MB."
    )
    if model := found.model:
        source = counted(model.pages) if model.pages else "names alone"
        say(f"Model {model.model}: {model.method}, trained {model.created} UTC on {source}.")
        if model.held_out_accuracy is None:
            say("It has no held-out score. `pagekin review --random 50` draws pages to measure it on.")
        else:
            score = accuracy(model.held_out_accuracy, model.held_out_interval)
            say(f"Held-out accuracy: {score}. {model.held_out_scope}")
        if model.changes or model.retrain_due:
            due = " Retraining is due: run `pagekin train`." * model.retrain_due
            say(f"{counted(model.changes, 'labelled page')} changed since then.{due}")
    else:
        say(
            "No model. "
            + (
                "Run `pagekin train`."
                if found.labelled
                else "Name some categories with `pagekin categories`, then train."
            )
        )
    if found.audit:
        say(audit_line(found.audit))
    return table(["category", "labelled"], found.categories.items()) if found.categories else None


def audit_line(audit: "AuditScore") -> str:
    line = f"Audit of model {audit.model}: {audit.labelled} of {counted(audit.drawn, 'random page')} labelled"
    if audit.accuracy is None:
        return line + "."
    low, high = audit.interval
    return f"{line}; accuracy {audit.accuracy:.0%} (95% interval {low:.0%} to {high:.0%})."
