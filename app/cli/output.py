"""Results go to standard output; progress and messages to standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import orjson
import typer

if TYPE_CHECKING:
    from pagekin.core.page import Skip
    from pagekin.ingest.result import Added

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SKIPS_SHOWN = 20
_QUIET_SECONDS = 10  # between lines of progress in a log


def plain(text: str) -> str:
    """Text that cannot move a terminal's cursor or turn its writing round."""
    return _CONTROL.sub("\ufffd", text.replace("\r", ""))


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def say(text: str = "") -> None:
    print(plain(text))


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


def emit(value: Any) -> None:
    sys.stdout.buffer.write(
        orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)
    )


def names(labels: Sequence[str]) -> str:
    return ", ".join(labels) or "unknown"


def counted(count: int, noun: str = "page", plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def stored_counts(result: "Added") -> str:
    counts = {name: getattr(result, name) for name in ("added", "replaced", "unchanged", "skipped")}
    rare = {"retired": result.retired, "held back": result.held_back, "labelled": result.labelled}
    counts |= {name: count for name, count in rare.items() if count}
    line = ", ".join(f"{count:,} {name}" for name, count in counts.items()) + "."
    return line + f" {counted(result.orphaned, 'labelled page')} went, and no other has the text." * bool(
        result.orphaned
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers are set right, fractions to three places. No cell is cut, so ids can be copied."""
    from rich.cells import cell_len

    rows = list(rows)
    numeric = [any(isinstance(row[n], int | float) for row in rows) for n in range(len(headings))]
    lines = [[_cell(value) for value in row] for row in [headings, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = [
            gap + cell if right else cell + gap
            for cell, width, right in zip(line, widths, numeric, strict=True)
            for gap in [" " * (width - cell_len(cell))]
        ]
        print("  ".join(padded).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else one_line(str(value or ""))


class Skips:
    """Reports what was left out, and makes the command fail at its end if something was lost."""

    def __init__(self, skips: Iterable["Skip"] = ()) -> None:
        self._seen = {True: 0, False: 0}
        for skip in skips:
            self(skip)

    def __call__(self, skip: "Skip") -> None:
        self._seen[skip.failed] += 1
        limit = _SKIPS_SHOWN * 50 if skip.failed else _SKIPS_SHOWN // 4
        if self._seen[skip.failed] <= limit:
            note(f"Skipped {skip.place}: {skip.reason}")
        elif self._seen[skip.failed] == limit + 1:
            note("More were skipped.")

    def finish(self) -> None:
        if self._seen[True]:
            raise typer.Exit(1)


@contextmanager
def progress(job: str, unit: str = "pages") -> Iterator[Callable[..., None]]:
    """A progress bar on a terminal, and a line now and then in a log. It also shows the library's notices."""
    import logging

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            note(record.getMessage())

    logger, shown, bar = logging.getLogger("pagekin"), time.monotonic(), None
    logger.setLevel(logging.INFO)
    logger.handlers = [Notices()]

    def report(done: int, total: int | None, job: str = job, unit: str = unit) -> None:
        nonlocal shown, bar
        if time.monotonic() - shown < (0.2 if on_terminal else _QUIET_SECONDS):
            return
        shown, text = time.monotonic(), f"{job}: {done:,}{f' of {total:,}' if total else ''} {unit}"
        if not on_terminal:
            note(text)
            return
        if bar is None:
            bar = stack.enter_context(_bar())
        bar(text, done, total)

    on_terminal = sys.stderr.isatty()
    with ExitStack() as stack:
        yield report


@contextmanager
def _bar() -> Iterator[Callable[[str, int, int | None], None]]:
    """Without a total, it only shows that work goes on."""
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def show(text: str, done: int, total: int | None) -> None:
        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(total or None, done, width=30), text)
        live.update(line)

    with Live(console=Console(stderr=True), transient=True, redirect_stdout=False) as live:
        yield show


def accuracy(share: float, interval: tuple[float, float] | None) -> str:
    return f"{share:.1%}" + (f" (95% interval {interval[0]:.1%} to {interval[1]:.1%})" if interval else "")


def span(interval: tuple[float, float] | None) -> str:
    """An interval, for a table's cell."""
    return f"{interval[0]:.3f} to {interval[1]:.3f}" if interval else ""


def coverage(threshold: float, share: float) -> str:
    return f"The threshold is a confidence of {threshold:.3f}, which covers about {share:.1%} of pages."
