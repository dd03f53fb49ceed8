"""The `rules` command."""

from typing import Annotated

from typer import Option

from pagekin.cli import options as o
from pagekin.cli.output import emit, note, table


def rules(
    coll: o.Coll,
    remove: Annotated[
        int | None, Option(metavar="N", help="Stop this rule. The labels that it has given stay.")
    ] = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """List the rules that `label --keep` saved, which also label the pages that arrive later."""
    collection = o.collection(coll).in_scheme(scheme)
    if remove is not None:
        collection.remove_rule(remove)
        note(f"Removed the rule. `pagekin label {coll} --undo --batch {remove}` takes its labels back too.")
    found = collection.rules()
    if json:
        for rule in found:
            emit(rule)
    elif found:
        rows = [
            (
                rule.rule,
                "+ " * rule.add + (", ".join(rule.labels) or "none of these"),
                rule.pages,
                f"prefix {rule.url_prefix}" if rule.url_prefix else f"query {rule.query}",
            )
            for rule in found
        ]
        table(["rule", "labels", "pages", "matches"], rows)
    else:
        note("No rule is saved. `pagekin label --keep` saves a prefix or a query as one.")
