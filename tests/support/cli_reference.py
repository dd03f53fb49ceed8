"""Run this file to write docs/cli.md from the commands themselves."""

from pathlib import Path

from typer.main import get_command

from pagekin.cli.main import build_app

PATH = Path(__file__).parents[2] / "docs" / "cli.md"
SHARED = "Reading input"
HEAD = """# Command line

This page is generated from the commands. `python -m pagekin` is the same as `pagekin`.

Results go to standard output; progress and messages go to standard error.
The exit status is 0 on success, 1 on a failure (input left unread included), 2 on wrong usage and 130 after
Ctrl-C. Put `--` before a query that starts with a minus.
"""


def table(parameters):
    lines = ["| Name | Meaning |", "|---|---|"]
    for own in parameters:
        name = (
            " / ".join(own.opts + own.secondary_opts) if own.param_type_name == "option" else own.name.upper()
        )
        default = "" if own.default in (None, False, "", ()) else f" Default: {own.default}."
        lines.append(f"| `{name}` | {own.help}{default} |")
    return "\n".join(lines)


def reference():
    sections, shared = [HEAD], []
    for name, command in get_command(build_app()).commands.items():
        reading = [own for own in command.params if own.rich_help_panel == SHARED]
        shared = shared or reading
        more = "\n\nIt also takes the options for [reading input](#reading-input)." * bool(reading)
        own_table = table(own for own in command.params if own not in reading)
        sections.append(f"## {name}\n\n{command.help}\n\n{own_table}{more}\n")
    return "\n".join([*sections, f"## {SHARED}\n\n{table(shared)}\n"])


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
