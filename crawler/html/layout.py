"""One walk over the tree, giving the lines that a browser would show and the boxes that hold them.

Sizes are in UTF-8 bytes: a Han character then counts as three letters, which is about what it says.
"""

from dataclasses import dataclass

from lxml import etree

from pagekin.crawler.html import furniture
from pagekin.crawler.html.furniture import ASIDE, COMMENTS, HIDDEN, NAME_CHARS, PLAIN
from pagekin.crawler.html.pruning import Pruner
from pagekin.crawler.html.text import squeeze
from pagekin.crawler.html.tree import Element

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
CONTAINERS = frozenset(
    {"body", "div", "section", "article", "main", "td", "table", "form", "center"}
    | {"aside", "header", "footer", "nav"}
)
_PREFORMATTED = frozenset(["pre", "xmp", "listing", "plaintext"])
_BLOCKS = HEADINGS.union(
    CONTAINERS,
    _PREFORMATTED,
    ["p", "ul", "ol", "li", "dl", "dt", "dd", "tr", "th", "blockquote", "figure", "figcaption", "address"],
    ["caption", "details", "summary", "fieldset", "legend", "menu", "dir", "dialog", "noscript"],
)
_TITLES = HEADINGS | {"dt"}
_CELL_BYTES = 300
_PROSE_BYTES = 80


@dataclass(slots=True)
class Box:
    """A block element, which holds `lines[start:end]`."""

    element: Element
    tag: str
    style: str  # the class of the nearest container that has one: text in one style plays one part
    doubt: int  # the highest kind among it and its ancestors
    start: int
    end: int = 0


@dataclass(slots=True)
class Line:
    text: str
    size: int
    linked: int  # how much of the size is link text
    box: Box


class Layout:
    """A page's `lines`, and its `boxes` with inner ones first. With `prune`, furniture is left out."""

    def __init__(self, body: Element, prune: bool) -> None:
        self.lines: list[Line] = []
        self.boxes: list[Box] = []
        self._pieces: list[str] = []
        self._link_pieces: list[str] = []
        self._pruner = Pruner(body) if prune else None
        self._walk(body)

    def _walk(self, body: Element) -> None:
        """The hot loop of extraction, hence the locals and the few calls."""
        pieces, link_pieces = self._pieces, self._link_pieces
        kind_of_tag, kind_of_names = furniture.KIND_OF_TAG.get, furniture.kind_of_names
        telling = furniture.TELLING_ATTRIBUTES
        box = Box(body, "body", "", PLAIN, 0)
        outer: list[Box] = []
        link = None
        walk = etree.iterwalk(body, events=("start", "end"))
        for event, element in walk:
            if event == "start":
                tag = element.tag
                kind = kind_of_tag(tag, PLAIN)
                classes = ""
                for name in element.keys():  # noqa: SIM118 (no dict; `items` would copy every value)
                    if name == "class":
                        classes = element.get(name)[:NAME_CHARS]
                        if (named := kind_of_names(classes)) > kind:
                            kind = named
                    elif name == "href":
                        if link is None and tag == "a":
                            link = element
                    elif name in telling and (named := furniture.kind_of_attribute(element, name)) > kind:
                        kind = named
                is_block = tag in _BLOCKS
                if pieces and (is_block or tag == "br" or tag == "hr"):
                    self._end_line(box)
                if kind:
                    doubt = self._judge(element, kind, is_block, box)
                    if doubt is None:
                        walk.skip_subtree()
                        continue
                    kind = doubt
                if is_block:
                    outer.append(box)
                    style = classes if classes and tag in CONTAINERS else box.style
                    box = Box(element, tag, style, kind if kind > box.doubt else box.doubt, len(self.lines))
                text = element.text
            else:
                if element is box.element:
                    if pieces:
                        self._end_line(box)
                    box.end = len(self.lines)
                    if box.end > box.start:
                        if box.tag == "tr":
                            self._join_cells(box)
                        self.boxes.append(box)
                    box = outer.pop()
                elif element is link:
                    link = None
                text = element.tail
            if text and (pieces or not text.isspace()):
                pieces.append(text)
                if link is not None:
                    link_pieces.append(text)

    def _judge(self, element: Element, kind: int, is_block: bool, box: Box) -> int | None:
        """None to leave out an element with a doubtful name, else the doubt that remains."""
        if self._pruner is None or box.tag in _PREFORMATTED:
            return PLAIN
        if kind == COMMENTS:
            return PLAIN if self._pruner.holds_headline(element) else kind
        if not is_block and kind != HIDDEN and self._pieces and box.tag not in _TITLES:
            return PLAIN  # a word in a sentence
        after_prose = kind == ASIDE and any(
            line.size > _PROSE_BYTES or line.box.tag in HEADINGS
            for line in self.lines[max(box.start, len(self.lines) - 5) :]
        )
        return self._pruner.judge(element, kind, after_prose)

    def _end_line(self, box: Box) -> None:
        text = "".join(self._pieces)
        self._pieces.clear()
        if box.tag in _PREFORMATTED:
            text = "\n".join(filter(None, map(squeeze, text.splitlines())))
        else:
            text = squeeze(text)
        linked = 0
        if self._link_pieces:
            linked = len(squeeze("".join(self._link_pieces)).encode())
            self._link_pieces.clear()
        if text:
            self.lines.append(Line(text, len(text.encode()), linked, box))

    def _join_cells(self, row: Box) -> None:
        """A row of data is one line. A row that lays out the page stays as it is."""
        if not 1 < row.end - row.start <= len(row.element):
            return
        cells = self.lines[row.start :]
        if all(cell.size < _CELL_BYTES for cell in cells):
            while self.boxes and self.boxes[-1].start >= row.start:
                self.boxes.pop()
            text = " ".join(cell.text for cell in cells)
            self.lines[row.start :] = [
                Line(text, len(text.encode()), sum(cell.linked for cell in cells), row)
            ]
            row.end = row.start + 1
