"""`python -m benchmarks DATA [NAME...]` prints a Markdown table for each benchmark."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

NAMES = (
    "knn",
    "seismic_peer",
    "accuracy",
    "few_labels",
    "encoder",
    "encoder_speed",
    "documentation",
    "training_time",
    "confidence",
    "shipping",
    "fasttext_peer",
    "many_categories",
    "pipeline",
    "commands",
    "extraction",
    "crawl",
    "nights",
    "schemes",
    "asking",
    "search",
    "relevance",
    "web",
    "api",
    "screens",
    "scale",
    "methods",
    "kills",
)


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(NAMES):
        sys.exit(f"Usage: python -m benchmarks DATA [NAME...], with names from: {', '.join(NAMES)}")
    data, names = Path(sys.argv[1]).resolve(), sys.argv[2:] or NAMES
    if len(names) > 1:  # a process each, so that none inherits another's memory
        for name in names:
            subprocess.run([sys.executable, "-m", "benchmarks", data, name], check=True)
        return
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    print(f"\n## {names[0]}\n\n| Work | Measured | Target |\n|---|---|---|")
    for row in import_module(f"benchmarks.{names[0]}").run(data):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
