"""One walk over the tree, giving the lines that a browser would show and the blocks that hold them.

Sizes are in UTF-8 bytes: a Han character then counts as three letters, which is about what it says.
"""

from dataclasses import dataclass

from lxml import etree

from pagekin.crawler.html import boilerplate
from pagekin.crawler.html.boilerplate import ASIDE, COMMENTS, HIDDEN, NAME_CHARS, PLAIN, Pruner
from pagekin.crawler.html.text import all_text, keep_indents, squeeze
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
_NOT_PLAIN_TEXT = (*_BLOCKS, "a", "br", "hr")
_TITLES = HEADINGS | {"dt"}
_CELL_BYTES = 300
_PROSE_BYTES = 80


@dataclass(slots=True)
class Block:
    """A block element, which holds `lines[start:end]`."""

    element: Element
    tag: str
    css_class: str  # of the nearest container that has one: text in one class plays one part on the page
    kind: int  # the highest kind among it and its ancestors
    start: int
    is_preformatted: bool = False
    end: int = 0


@dataclass(slots=True)
class Line:
    text: str
    size: int
    linked: int  # how much of the size is link text
    block: Block


class Rendering:
    """A page's `lines`, and its `blocks` with inner ones first. With `prune`, boilerplate is left out."""

    def __init__(self, body: Element, prune: bool) -> None:
        self.lines: list[Line] = []
        self.blocks: list[Block] = []
        self._pieces: list[str] = []
        self._link_pieces: list[str] = []
        self._pruner = Pruner(body) if prune else None
        self._walk(body)

    def _walk(self, body: Element) -> None:
        """The hot loop of extraction, hence the locals and the few calls."""
        pieces, link_pieces = self._pieces, self._link_pieces
        kind_of_tag, kind_of_names = boilerplate.KIND_OF_TAG.get, boilerplate.kind_of_names
        hints = boilerplate.HINT_ATTRIBUTES
        block = Block(body, "body", "", PLAIN, 0)
        outer: list[Block] = []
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
                    elif name in hints and (named := boilerplate.kind_of_attribute(element, name)) > kind:
                        kind = named
                is_block = tag in _BLOCKS
                if pieces and (is_block or tag == "br" or tag == "hr"):
                    self._end_line(block)
                if kind:
                    kept = self._kind_if_kept(element, kind, is_block, block)
                    if kept is None:
                        walk.skip_subtree()
                        continue
                    kind = kept
                if is_block:
                    outer.append(block)
                    css_class = classes if classes and tag in CONTAINERS else block.css_class
                    block = Block(
                        element,
                        tag,
                        css_class,
                        kind if kind > block.kind else block.kind,
                        len(self.lines),
                        block.is_preformatted or tag in _PREFORMATTED,
                    )
                if tag == "pre" and next(element.iterdescendants(_NOT_PLAIN_TEXT), None) is None:
                    text = all_text(element)  # highlighted code has an element for each word
                    walk.skip_subtree()
                else:
                    text = element.text
            else:
                if element is block.element:
                    if pieces:
                        self._end_line(block)
                    block.end = len(self.lines)
                    if block.end > block.start:
                        if block.tag == "tr":
                            self._join_cells(block)
                        self.blocks.append(block)
                    block = outer.pop()
                elif element is link:
                    link = None
                text = element.tail
            if text and (pieces or block.is_preformatted or not text.isspace()):
                pieces.append(text)
                if link is not None:
                    link_pieces.append(text)

    def _kind_if_kept(self, element: Element, kind: int, is_block: bool, block: Block) -> int | None:
        """None to leave out an element that is named like boilerplate, else the kind that it keeps."""
        if self._pruner is None or block.is_preformatted:
            return PLAIN
        if kind == COMMENTS:
            return PLAIN if self._pruner.holds_headline(element) else kind
        if not is_block and kind != HIDDEN and self._pieces and block.tag not in _TITLES:
            return PLAIN  # a word in a sentence
        after_prose = kind == ASIDE and any(
            line.size > _PROSE_BYTES or line.block.tag in HEADINGS
            for line in self.lines[max(block.start, len(self.lines) - 5) :]
        )
        return self._pruner.kind_if_kept(element, kind, after_prose)

    def _end_line(self, block: Block) -> None:
        text = "".join(self._pieces)
        self._pieces.clear()
        words = squeeze(text)
        linked = 0
        if self._link_pieces:
            linked = len(squeeze("".join(self._link_pieces)).encode())
            self._link_pieces.clear()
        if words:
            shown = keep_indents(text) if block.is_preformatted else words
            self.lines.append(Line(shown, len(words.encode()), linked, block))

    def _join_cells(self, row: Block) -> None:
        """A row of data is one line. A row that lays out the page stays as it is."""
        if not 1 < row.end - row.start <= len(row.element):
            return
        cells = self.lines[row.start :]
        if all(cell.size < _CELL_BYTES for cell in cells):
            while self.blocks and self.blocks[-1].start >= row.start:
                self.blocks.pop()
            text = " ".join(cell.text for cell in cells)
            self.lines[row.start :] = [
                Line(text, len(text.encode()), sum(cell.linked for cell in cells), row)
            ]
            row.end = row.start + 1
