import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from support.topics import topic_pages, trained

ROOT = Path(__file__).parent.parent
FOLDERS = ["core", "crawler", "corpora", "indexer", "classifier", "app"]


def imported_folders(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in (
                [node.module or ""] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            ):
                top, folder, *_ = [*name.split("."), ""]
                if top == "pagekin":
                    yield folder if folder in FOLDERS else "app"


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_only_from_those_below_it(folder):
    allowed = set(FOLDERS[: FOLDERS.index(folder) + 1])
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths and not [path for path in paths if not set(imported_folders(path)) <= allowed]


def module_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(
        [
            "pagekin",
            *(part for part in parts if part not in ("app", "__init__") or part == path.stem == "app"),
        ]
    )


def test_no_files_import_each_other_in_a_cycle():
    """Imports inside functions and for type checking count too."""
    paths = {module_of(path): path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")}
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names} & paths.keys()
            elif isinstance(node, ast.ImportFrom) and node.module in paths:
                inner = [f"{node.module}.{alias.name}" for alias in node.names]
                graph[name] |= {own if own in paths else node.module for own in inner}
    assert "pagekin.core.urls" in graph["pagekin.indexer.catalog.pages"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("folder", ["cli", "web"])
def test_the_interfaces_use_the_collection_and_not_its_store(folder):
    trees = {path.name: ast.parse(path.read_text("utf-8")) for path in (ROOT / "app" / folder).rglob("*.py")}
    uses = [
        name
        for name, tree in trees.items()
        for node in ast.walk(tree)
        if getattr(node, "attr", "") in ("store", "catalog")
    ]
    assert trees and not uses


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["info", "c"],
        ["search", "c", "熊猫"],
        ["label", "c", "x", "--page", "p0"],
        ["add", "c", "same.jsonl"],
    ],
)
def test_light_commands_load_no_heavy_library(tmp_path, arguments):
    (tmp_path / "same.jsonl").write_text('{"text": "a page that is stored already"}')
    with trained(tmp_path / "c", topic_pages({"a": 3, "b": 3})) as pages:
        pages.add(tmp_path / "same.jsonl")
    command = [sys.executable, "-X", "importtime", "-m", "pagekin", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"numba", "scipy", "sklearn"}
