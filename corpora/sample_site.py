"""A small model-written, model-labelled site to try pagekin on."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path

from pagekin.core.errors import InputError
from pagekin.core.labels import is_within, lineage

SITE_NAME = "拾页小报"
_NOTICE = "本站文章由模型撰写并标注，仅供演示。 This site is model-written and model-labelled."
_ABOUT = (
    f"{SITE_NAME}是 pagekin 的示例网站，用来演示网页的抓取、分类和搜索。",
    "文中的比赛、店铺和项目均属虚构，内容不构成医疗或投资建议。",
)
_ROBOTS = "User-agent: *\nAllow: /\n"
_STYLE = (
    "body{font:1rem/1.7 sans-serif;max-width:46rem;margin:auto;padding:1rem}"
    "nav a{margin-right:.6em;white-space:nowrap}time,footer{color:#666}"
    "aside,footer{border-top:1px solid #ccc;margin-top:2rem}"
)
_LIST_LENGTH = 20
_RELATED_LINKS = 4


@dataclass(frozen=True)
class Article:
    path: str  # from the site's root; says nothing of the label
    title: str
    date: datetime.date
    paragraphs: tuple[str, ...]
    label: str


def articles() -> list[Article]:
    """Every article, oldest first."""
    return [
        Article(f"articles/{number:03}.html", title, date, paragraphs, label)
        for number, (date, title, paragraphs, label) in enumerate(sorted(_read_entries()), start=1)
    ]


def write_site(folder: Path) -> None:
    """Render the site into `folder`, replacing files of the same names and leaving others alone."""
    site = _Site(articles())
    try:
        for path, content in site.files():
            target = folder / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(content, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(
            f"Cannot write the sample site to {folder}: {error.strerror}. Choose a folder you can write to."
        ) from error


def _read_entries() -> Iterator[tuple[datetime.date, str, tuple[str, ...], str]]:
    for file in (files("pagekin.corpora") / "sample").iterdir():
        if not file.name.endswith(".txt"):
            continue
        label, *blocks = file.read_text(encoding="utf-8").strip().split("\n\n")
        for block in blocks:
            heading, *paragraphs = block.splitlines()
            date, title = heading.split(" ", 1)
            yield datetime.date.fromisoformat(date), title, tuple(paragraphs), label


class _Site:
    """Renders the pages. `root` is always the way from the page in hand up to the site's root."""

    def __init__(self, oldest_first: Sequence[Article]) -> None:
        self._articles = oldest_first[::-1]
        categories = sorted({category for article in oldest_first for category in lineage(article.label)})
        self._section_paths = {name: f"sections/{n}.html" for n, name in enumerate(categories, start=1)}

    def files(self) -> Iterator[tuple[str, str]]:
        """Each file's path and content."""
        yield "robots.txt", _ROBOTS
        yield "index.html", self._page("", "最新文章", _listing("", self._articles[:_LIST_LENGTH]))
        yield "about.html", self._page("", "关于本站", _paragraphs(_ABOUT))
        for category, path in self._section_paths.items():
            members = [article for article in self._articles if is_within(article.label, category)]
            yield path, self._page("../", category, _listing("../", members))
        yield from self._archive()
        for article in self._articles:
            yield article.path, self._article_page(article)

    def _archive(self) -> Iterator[tuple[str, str]]:
        starts = dict(enumerate(range(0, len(self._articles), _LIST_LENGTH), start=1))
        pager = " ".join(_link(f"{number}.html", str(number)) for number in starts)
        for number, start in starts.items():
            content = _listing("../", self._articles[start : start + _LIST_LENGTH]) + f"<nav>{pager}</nav>"
            yield f"archive/{number}.html", self._page("../", f"往期文章 第{number}页", content)

    def _article_page(self, article: Article) -> str:
        # No breadcrumb: a page that spelled out its own label would make classifying it no test at all.
        kin = [other for other in self._articles if other.label == article.label and other != article]
        kin.sort(key=lambda other: abs(other.date - article.date))
        sidebar = f"<aside><h2>相关阅读</h2>{_listing('../', kin[:_RELATED_LINKS])}</aside>"
        content = f"<time>{article.date}</time>\n{_paragraphs(article.paragraphs)}"
        return self._page("../", article.title, content, sidebar)

    def _menu(self, root: str) -> str:
        entries = {
            "首页": "index.html",
            **self._section_paths,
            "往期": "archive/1.html",
            "关于": "about.html",
        }
        return " ".join(_link(root + path, name.rpartition("/")[2]) for name, path in entries.items())

    def _page(self, root: str, title: str, content: str, sidebar: str = "") -> str:
        return f"""<!DOCTYPE html>
<html lang="{"en" if title.isascii() else "zh"}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} - {SITE_NAME}</title>
<style>{_STYLE}</style>
</head>
<body>
<header>{_link(root + "index.html", SITE_NAME)}
<nav>{self._menu(root)}</nav></header>
<main>
<h1>{escape(title)}</h1>
{content}
</main>
{sidebar}
<footer><p>{_NOTICE}</p></footer>
</body>
</html>
"""


def _link(href: str, text: str) -> str:
    return f'<a href="{href}">{escape(text)}</a>'


def _paragraphs(texts: Sequence[str]) -> str:
    return "\n".join(f"<p>{escape(text)}</p>" for text in texts)


def _listing(root: str, listed: Sequence[Article]) -> str:
    items = (f"<li>{_link(root + each.path, each.title)} <time>{each.date}</time></li>\n" for each in listed)
    return f"<ul>\n{''.join(items)}</ul>"
