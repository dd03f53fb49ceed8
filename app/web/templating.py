"""The template environment that the app and the reports share, one for each language."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import orjson
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from pagekin.core.labels import NO_CATEGORY
from pagekin.web.messages import reword

TEMPLATES, STATIC = Path(__file__).with_name("templates"), Path(__file__).with_name("static")
LANGUAGES = {"en": "English", "zh": "中文"}  # each but English has templates/LANGUAGE.*json

Translate = Callable[..., str]


@cache
def translator(language: str) -> Translate:
    """Takes English text with `{name}` fields, and their values."""
    files = TEMPLATES.glob(f"{language}.*json")
    known = {text: wording for file in files for text, wording in orjson.loads(file.read_bytes()).items()}

    def translate(text: str, **values: Any) -> str:
        wording = known.get(text, text)
        if any(isinstance(value, Markup) for value in values.values()):
            return escape(wording).format(**values)  # this escapes the other values
        return wording.format(**values) if values else wording

    return translate


@cache
def environment(language: str = "en") -> Environment:
    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    t = translator(language)
    made.globals |= {
        "t": t,
        "language": language,
        "link": link,
        "reword": partial(reword, language=language),
        "comma": t(", "),
        "named": lambda name: t("none of these") if name == NO_CATEGORY else name,
        "pages": lambda count: t("1 page") if count == 1 else t("{n:,} pages", n=count),
    }
    made.filters |= {"number": "{:,}".format, "percent": percent, "marked": marked}
    return made


def percent(share: float, places: int = 0) -> str:
    return f"{share:.{places}%}"


def link(path: str, /, **parameters: Any) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


def marked(text: str, spans: Sequence[tuple[int, int]]) -> Markup:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*pieces, text[done:]])
