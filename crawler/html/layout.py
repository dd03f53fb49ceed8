"""One walk over the tree, giving the lines that a browser would show and the boxes that hold them.

Sizes are in UTF-8 bytes: a Han character then counts as three letters, which is about what it says.
"""

import re
from dataclasses import dataclass

from lxml import etree

from pagekin.crawler.html import furniture
from pagekin.crawler.html.furniture import COMMENTS, DETAIL, FURNITURE, HIDDEN, NAME_CHARS, PLAIN
from pagekin.crawler.html.tree import Element

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
CONTAINERS = frozenset(
    [
        "body",
        "div",
        "section",
        "article",
        "main",
        "td",
        "table",
        "form",
        "center",
        "aside",
        "header",
        "footer",
        "nav",
    ]
)
_PREFORMATTED = frozenset(["pre", "xmp", "listing", "plaintext"])
_BLOCKS = (
    HEADINGS
    | CONTAINERS
    | _PREFORMATTED
    | {
        *(
            "p",
            "ul",
            "ol",
            "li",
            "dl",
            "dt",
            "dd",
            "tr",
            "th",
            "blockquote",
            "figure",
            "figcaption",
            "address",
        ),
        *(
            "caption",
            "details",
            "summary",
            "fieldset",
            "legend",
            "menu",
            "dir",
            "dialog",
            "noscript",
            "noframes",
        ),
    }
)

_DETAIL_BYTES = 400
_WRAPPER_SHARE = 0.4  # furniture with this much of the page's text may be a misnamed wrapper
_MAX_WRAPPERS = 50  # each costs a pass over its text
_CELL_BYTES = 300
_WRAP_IN_HAN = re.compile(r"(?<=[\u3001-\u9fff\uff01-\uff5e])[ \t\r]*\n\s*(?=[\u3001-\u9fff\uff01-\uff5e])")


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
        self._prune = prune
        self._wrapper_bytes = _WRAPPER_SHARE * _text_size(body)
        self._wrappers = 0
        self._spine = _spine(body)
        self._walk(body)

    def _walk(self, body: Element) -> None:
        """The hot loop of extraction, hence the locals and the few calls."""
        pieces, link_pieces = self._pieces, self._link_pieces
        kind_of_tag, kind_of_names = furniture.KIND_OF_TAG.get, furniture.kind_of_names
        box = Box(body, "body", "", PLAIN, 0)
        outer: list[Box] = []
        link = None
        walk = etree.iterwalk(body, events=("start", "end"))
        for event, element in walk:
            if event == "start":
                tag = element.tag
                kind = kind_of_tag(tag, PLAIN)
                classes = ""
                for name, value in element.items():
                    if name == "class":
                        classes = value[:NAME_CHARS]
                        if (named := kind_of_names(classes)) > kind:
                            kind = named
                    elif name == "href":
                        if link is None and tag == "a":
                            link = element
                    elif name == "id":
                        # A section's id is made from its heading, such as "cookie-objects".
                        if tag != "section" and tag not in HEADINGS and "." not in value:
                            kind = max(kind, kind_of_names(value[:NAME_CHARS]))
                    elif name == "hidden" or (name == "style" and furniture.hides(value)):
                        kind = HIDDEN
                    elif name == "role" and value in furniture.FURNITURE_ROLES:
                        kind = max(kind, FURNITURE)
                is_block = tag in _BLOCKS
                if pieces and (is_block or tag == "br" or tag == "hr"):
                    self._end_line(box)
                if kind:
                    kind = self._judge(element, kind, is_block, box)
                    if kind is None:
                        walk.skip_subtree()
                        continue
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
        if not self._prune or box.tag in _PREFORMATTED or (kind != HIDDEN and element in self._spine):
            return PLAIN
        if kind == COMMENTS or self._wrappers > _MAX_WRAPPERS:
            return kind
        if not is_block and kind != HIDDEN and self._pieces and box.tag not in HEADINGS:
            return PLAIN  # a word in a sentence
        size = _text_size(element)
        if (size >= self._wrapper_bytes and size > _DETAIL_BYTES) or element.tag == "body":
            self._wrappers += 1
            return PLAIN if kind == DETAIL else kind
        if kind == DETAIL and (size > _DETAIL_BYTES or element.tag == "article"):
            return PLAIN
        return None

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


def squeeze(text: str) -> str:
    """One space for each run of white space, and none where the source wraps a Chinese sentence."""
    text = text.strip()
    if "\n" in text and not text.isascii():
        text = _WRAP_IN_HAN.sub("", text)
    return " ".join(text.split())


def all_text(element: Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def _text_size(element: Element) -> int:
    text = etree.tostring(element, method="text", encoding="utf-8", with_tail=False)
    return len(text.translate(None, b" \t\r\n"))


def _spine(body: Element) -> set[Element]:
    """The elements around the top heading and `main`, which are never furniture, whatever their names."""
    spine = {body}
    for element in (next(body.iter(tag), body) for tag in ("h1", "main")):
        spine.update([element, *element.iterancestors()])
    return spine
