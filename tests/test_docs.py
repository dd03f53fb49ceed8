"""The docs' examples run, and their references hold."""

import re
import shlex
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from typer.main import get_command

from pagekin import Collection
from pagekin.cli.main import build_app
from pagekin.corpora.sample_site import write_site
from support import cli_reference
from support.topics import pagekin

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(path, language):
    return re.findall(f"```{language}\n(.*?)```", path.read_text("utf-8"), re.DOTALL)


def commands(path):
    lines = "".join(blocks(path, "sh")).replace("\\\n", "").replace("&& ", "\n").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("pagekin ")]


def test_the_tutorial_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)
    write_site(tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for arguments in commands(ROOT / "docs/tutorial.md"):
            pagekin(*(argument.replace(":8001", f":{server.server_port}") for argument in arguments))
        server.shutdown()
    found = Collection("news").search()
    assert found.facets["source"]["predicted"] > 20 and {"science/space", "unknown"} <= set(
        found.facets["category"]
    )
    for code in blocks(ROOT / "docs/search.md", "python"):
        exec(code, {})
    exec(blocks(ROOT / "docs/nightly.md", "python")[0], script := {})
    assert len(script["engine"]) == found.total


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for code in blocks(ROOT / "docs/python-api.md", "python"):
        exec(code, {})
    assert Collection("recipes").info().predicted == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    known = get_command(build_app()).commands
    for name, *arguments in commands(page):
        known[name].make_context(name, arguments)
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_references_cover_every_command_and_method():
    assert cli_reference.PATH.read_text("utf-8") == cli_reference.reference()
    text = (ROOT / "docs/python-api.md").read_text("utf-8")
    methods = [
        name
        for name in dir(Collection)
        if not name.startswith("_") and name not in ("close", "path", "cursor", "exists", "is_writable")
    ]
    assert not [name for name in methods if f"`{name}(" not in text]
