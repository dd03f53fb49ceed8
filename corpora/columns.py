"""Which column or key holds which field of a page."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from pagekin.core.schemes import COLUMN_ENDINGS, DEFAULT_SCHEME
from pagekin.corpora.options import ReadOptions

# Of several headings for one field, the earlier wins; the others go to `meta`.
_HEADINGS = {
    "id": "id pageid docid documentid articleid newsid 编号 編號 文章编号 文章id",
    "url": "url link href uri pageurl weburl 网址 網址 链接 鏈接 連結 链接地址 原文链接 页面地址",
    "title": "title headline pagetitle subject 标题 標題 题目 題目 新闻标题 文章标题 页面标题",
    "text": "text content contents body fulltext maintext bodytext pagetext articletext article "
    "sentence document review message 正文 内容 內容 文本 內文 全文 正文内容 新闻内容 文章内容 文章 评论",
    "html": "html rawhtml 源码 网页源码",
    "labels": "labels label categories category class classes topic topics labelname "
    "类别 類別 分类 分類 标签 標籤 类目 栏目 欄目 频道 頻道 主题 主題",
    "headings": "headings",
    "description": "description summary abstract 摘要 描述 简介 簡介",
    "date": "date published publishedat publishdate pubdate "
    "日期 发布日期 发布时间 發布日期 發布時間 时间 時間",
    "meta": "meta",
    "label_none": "labelnone",
    "label_origin": "labelorigin",
    "label_stamp": "labelstamp",
}
_RANKED = {
    heading: (rank, field)
    for field, headings in _HEADINGS.items()
    for rank, heading in enumerate(headings.split())
}
_OWN_KEYS = frozenset([*_HEADINGS, "label"])
_GUESS = re.compile(r"(predicted|confidence)( \d+)?")  # written by pagekin, never read back
_DECORATION = re.compile(r"\([^()]*\)|[\W_]")

CONTENT = frozenset({"text", "html", "title"})
REFERENCE = frozenset({"id", "url"})


@dataclass(frozen=True, slots=True)
class ColumnMap:
    fields: dict[str, int]  # a field's name to its column
    others: tuple[tuple[str, int], ...]  # the name and column of what goes to `meta`

    def suffices(self, options: ReadOptions) -> bool:
        """Whether rows make records. Ids without text do, unless another column may hold the text."""
        refers = not REFERENCE.isdisjoint(self.fields)
        if not options.require_text:
            return refers
        return not CONTENT.isdisjoint(self.fields) or (refers and len(self.fields) > 1 and not self.others)


def named_columns(options: ReadOptions) -> dict[str, str]:
    """Each field whose column the user named."""
    named = {
        "id": options.id_column,
        "url": options.url_column,
        "title": options.title_column,
        "text": options.text_column,
        "labels": options.label_column,
    }
    return {field: column for field, column in named.items() if column}


def option_for(field: str) -> str:
    return f"--{field.removesuffix('s')}-column"


def count_headings(cells: Sequence[str], options: ReadOptions) -> int:
    """How many different known headings a row holds."""
    named = [name for name in named_columns(options).values() if not 0 < _column_number(name) <= len(cells)]
    return len(
        {_plain(cell) or cell for cell in cells} & {*_RANKED, *(_plain(name) or name for name in named)}
    )


def table_columns(headings: Sequence[str], options: ReadOptions) -> ColumnMap:
    """Any common heading counts, and an option may give a column's number."""
    return _columns(headings, options, own_keys_only=False, numbered=True)


@lru_cache(maxsize=256)
def object_columns(keys: tuple[str, ...], options: ReadOptions) -> ColumnMap:
    """An object that has `text` or `html` is in pagekin's own form, so its other keys stay in `meta`."""
    return _columns(keys, options, own_keys_only="text" in keys or "html" in keys, numbered=False)


def _columns(headings: Sequence[str], options: ReadOptions, own_keys_only: bool, numbered: bool) -> ColumnMap:
    plain = [_plain(heading) for heading in headings]
    named = named_columns(options)
    fields = {}
    for field, name in named.items():
        if name in headings:
            fields[field] = headings.index(name)
        elif _plain(name) and _plain(name) in plain:
            fields[field] = plain.index(_plain(name))
        elif numbered and 0 < _column_number(name) <= len(headings):
            fields[field] = _column_number(name) - 1
    fields |= {name: n for name, n in _scheme_columns(headings, options).items() if n not in fields.values()}
    known = sorted(
        (*_RANKED[name], heading != name, column)
        for column, (heading, name) in enumerate(zip(headings, plain, strict=True))
        if name in _RANKED and (not own_keys_only or heading.strip().lower() in _OWN_KEYS)
    )
    for _, field, _, column in known:
        ignored = field == "id" and options.ignore_ids
        if not (ignored or field in named or field in fields or column in fields.values()):
            fields[field] = column
    others: dict[str, int] = {}
    for column, heading in enumerate(headings):
        if column not in fields.values() and not _GUESS.fullmatch(heading):
            others[heading if heading and heading not in others else f"column {column + 1}"] = column
    return ColumnMap(fields, tuple(others.items()))


def _scheme_columns(headings: Sequence[str], options: ReadOptions) -> dict[str, int]:
    """Their fields are called such as `labels:topic`. An export shows its schemes by their stamps."""
    columns = {heading.strip().casefold(): column for column, heading in enumerate(headings)}
    exported = [name for name in columns if f"{name}_stamp" in columns and f"{name}_origin" in columns]
    return {
        f"{field}:{scheme}": columns[scheme + ending]
        for scheme in (*options.schemes, *exported)
        if scheme in columns and scheme not in (DEFAULT_SCHEME, "label")
        for field, ending in COLUMN_ENDINGS.items()
        if scheme + ending in columns
    }


def _column_number(name: str) -> int:
    """The number that an option gives in place of a heading, or 0."""
    return int(name) if name.isdecimal() and len(name) < 6 else 0


def _plain(heading: str) -> str:
    """`Page URL (required)` gives `pageurl`."""
    return _DECORATION.sub("", unicodedata.normalize("NFKC", heading[:100])).lower()
