"""A small collection with a model, and ways to look at it."""

import os
import random
import shutil
import subprocess
import sys
from functools import cache

import pytest

from pagekin import Collection

from .sites import word

TOPICS = ("food", "money", "space", "sport")


def record(number, topic=None, labelled=False):
    """Page n is about topic n % 4 and on site n % 3, with some words of other topics."""
    rng, topic = random.Random(number), number % 4 if topic is None else topic
    words = [
        word(100 * (topic if rng.random() < 0.6 else rng.randrange(4)) + rng.randrange(40)) for _ in range(25)
    ]
    page = {"id": f"p{number}", "url": f"http://site{number % 3}.example/{number}", "text": " ".join(words)}
    return page | {"labels": [TOPICS[topic]]} if labelled else page


@cache
def _template(folder):
    with Collection(folder / "operating template") as pages:
        pages.add([record(n, labelled=n < 80) for n in range(300)], jobs=1)
        pages.add([record(n) for n in range(300, 380)], jobs=1)
        pages.train()
    return pages.store.path


@pytest.fixture
def trained(tmp_path, tmp_path_factory):
    """80 labelled pages, 300 others, two segments and a model."""
    with Collection(shutil.copytree(_template(tmp_path_factory.getbasetemp()), tmp_path / "pages")) as pages:
        yield pages


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("pagekin.runs.reclassify.BLOCK_PAGES", 20)
    monkeypatch.setattr("pagekin.parallel.workers.BLOCK_PAGES", 20)


def predictions(pages):
    from pagekin.browse.export import stored_pages

    return {p.id: (p.predicted, p.confidence) for p in stored_pages(pages.store) if p.confidence is not None}


def swap_labels(pages):
    """Food becomes sport, and sport food."""
    pages.label_from([{"id": f"p{n}", "labels": [TOPICS[3 - n % 4]]} for n in range(80) if n % 4 in (0, 3)])


def read_only(folder):
    """Takes write access away, and gives what must precede a command so that it binds root too."""
    if os.name != "posix" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("cannot make a folder read-only")
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555)
    return (
        ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    )


def command(*arguments, **options):
    line = [sys.executable, "-m", "pagekin", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done
