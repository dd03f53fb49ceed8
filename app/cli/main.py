"""The entry point: the table of commands, and how failures end."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

import pagekin
from pagekin.cli.output import note
from pagekin.core.errors import PagekinError, UsageError

# Each command's module and its panel in the help. A function has its command's name.
COMMANDS = {
    "add": ("pages", "Pages"),
    "crawl": ("crawl", "Pages"),
    "extract": ("pages", "Pages"),
    "export": ("pages", "Pages"),
    "remove": ("pages", "Pages"),
    "categories": ("categories", "Labels"),
    "label": ("label", "Labels"),
    "rules": ("rules", "Labels"),
    "review": ("review", "Labels"),
    "ask": ("ask", "Labels"),
    "suggest": ("suggest", "Labels"),
    "train": ("train", "Classifying"),
    "classify": ("classify", "Classifying"),
    "evaluate": ("train", "Classifying"),
    "export-model": ("train", "Classifying"),
    "reclassify": ("runs", "Classifying"),
    "runs": ("runs", "Classifying"),
    "rollback": ("runs", "Classifying"),
    "terms": ("compare", "Classifying"),
    "compare": ("compare", "Classifying"),
    "search": ("search", "Browsing"),
    "complete": ("search", "Browsing"),
    "synonyms": ("search", "Browsing"),
    "similar": ("search", "Browsing"),
    "serve": ("serve", "Browsing"),
    "demo": ("serve", "Browsing"),
    "info": ("info", "Upkeep"),
    "check": ("upkeep", "Upkeep"),
    "rebuild": ("upkeep", "Upkeep"),
    "backup": ("upkeep", "Upkeep"),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"pagekin {pagekin.__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Crawl or import pages, label some, and get every page classified and searchable by category."""


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_top)
    for name in names:
        module, panel = COMMANDS[name]
        function = getattr(import_module(f"pagekin.cli.{module}"), name.replace("-", "_"))
        app.command(name, rich_help_panel=panel)(function)
    return app


def main() -> None:
    # NumPy's BLAS would start a thread a core in every process, for products that we hardly use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and blocks of tokens make many objects and few cycles, and at exit none needs collecting.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Building only the command that was asked for keeps start-up short.
        app = build_app([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)
        # On Windows, Typer would replace the query `图书*` with the names of matching files.
        app(prog_name="pagekin", windows_expand_args=False)
    except (Exception, KeyboardInterrupt) as error:
        if _was_interrupted(error):
            sys.exit(130)
        if (message := _explained(error)) is None:
            raise
        note(f"Error: {message}")
        sys.exit(2 if isinstance(error, UsageError | UnicodeEncodeError) else 1)


def _was_interrupted(error: BaseException | None) -> bool:
    """Compiled code and imports wrap Ctrl-C in errors of their own."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def _explained(error: BaseException) -> str | None:
    """None for a fault of ours, which keeps its traceback."""
    from concurrent.futures import BrokenExecutor

    match error:
        case PagekinError():
            return str(error)
        case OSError():
            where = f"{error.filename}: " if error.filename else ""
            return f"{where}{error.strerror or error}. Check the path, permissions and free disk space."
        case UnicodeEncodeError():
            return "an argument is not valid text. Set the terminal's encoding to UTF-8."
        case MemoryError():
            return "Out of memory. What was done is kept. Run the command again, with fewer --jobs."
        case BrokenExecutor():
            from pagekin.parallel.workers import WORKER_DIED

            return WORKER_DIED
    return None
