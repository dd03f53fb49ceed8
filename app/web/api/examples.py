"""The examples in the OpenAPI schema, as commands for a shell."""

import json
import shlex
from typing import Any

from pagekin.collection import Collection
from pagekin.web.api.shared import EXAMPLE_PAGE


def example_commands(schema: dict[str, Any], root: str, collection: Collection) -> dict[tuple[str, str], str]:
    """A `curl` command for each path and method. Those that change nothing name a real page or batch."""
    hits, batches = collection.search(limit=1, snippets=False).hits, collection.batches(1)
    commands = {}
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            words = ["curl", root + path]
            for parameter in operation.get("parameters", ()):
                for value in parameter["schema"].get("examples", ())[:1]:
                    shown = hits[0].id if hits and value == EXAMPLE_PAGE else value
                    words += ["-G", "--data-urlencode", f"{parameter['name']}={shown}"]
            if "requestBody" in operation:
                body = _example_body(schema, operation)
                if batches and "batch" in body:
                    body = body | {"batch": batches[0].batch}
                words += ["--json", json.dumps(body, ensure_ascii=False)]
            commands[path, method] = shlex.join(words)
    return commands


def _example_body(schema: dict[str, Any], operation: dict[str, Any]) -> dict[str, Any]:
    shape = operation["requestBody"]["content"]["application/json"]["schema"]
    name = shape.get("anyOf", [shape])[0]["$ref"].rpartition("/")[2]
    return schema["components"]["schemas"][name]["examples"][0]
