"""Seeded pages on made-up topics, and the command line as a process."""

import json
import random
import subprocess
import sys

from pagekin import Collection

COMMON = [f"common{n}x" for n in range(60)]


def topic_page(rng, topic, words=30, noise=0.5):
    own = [f"{topic.replace('/', '')}{n}x" for n in range(40)]
    return " ".join(rng.choice(COMMON if rng.random() < noise else own) for _ in range(words))


def topic_pages(sizes, seed=0, prefix="p", **options):
    rng = random.Random(seed)
    topics = [topic for topic, size in sizes.items() for _ in range(size)]
    rng.shuffle(topics)
    return [
        {"id": f"{prefix}{n}", "text": topic_page(rng, topic, **options), "labels": [topic]}
        for n, topic in enumerate(topics)
    ]


def trained(path, pages, *method, **settings):
    collection = Collection(path)
    collection.add(pages)
    collection.train(*method, **settings)
    return collection


def write_jsonl(path, pages):
    path.write_text("".join(json.dumps(page, ensure_ascii=False) + "\n" for page in pages), "utf-8")
    return path


def pagekin(*arguments, status=0, prefix=(), **options):
    done = subprocess.run(
        [*prefix, sys.executable, "-m", "pagekin", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        **options,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def pagekin_json(*arguments, **options):
    return [json.loads(line) for line in pagekin(*arguments, "--json", **options).stdout.splitlines()]
