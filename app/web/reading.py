"""A page as the screens show it: its text, the reasons for its categories, and their words marked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from pagekin.browse.export import StoredPage
from pagekin.collection import Collection
from pagekin.core.errors import PagekinError
from pagekin.core.explanation import Neighbour, Terms
from pagekin.core.labels import NO_CATEGORY
from pagekin.core.page import Page
from pagekin.indexer.search.results import Span
from pagekin.labels.review import ReviewItem
from pagekin.models.classify import Classified
from pagekin.web.templating import marked

_SHOWN_CHARS = 30_000
_LEAD_CHARS = 300  # on a phone, the text after about this many characters waits for a tap
_WORDS, _WORDS_AGAINST, _NEIGHBOURS = 6, 3, 5
_TELLING = re.compile(r"[^\W\d]{2}|[^\0-\u2fff]")  # unlike a number or a lone letter
_SENTENCE_END = re.compile(r"\n|[。！？][”’」]?|[.!?] ")


@dataclass
class Reason:
    category: str
    rival: str
    words: list[str]
    against: list[str]


@dataclass
class Reading:
    title: Markup
    lead: list[Markup]  # paragraphs
    rest: list[Markup]
    is_cut: bool
    answer: Classified | None = None
    reasons: list[Reason] = field(default_factory=list)
    neighbours: list[Neighbour] = field(default_factory=list)
    scores: Mapping[str, float] = field(default_factory=dict)
    trouble: str = ""


def read_stored(
    collection: Collection, page: StoredPage, *, candidate: bool = False, suspect: ReviewItem | None = None
) -> Reading:
    """A page stays readable, and can be labelled, when the model is missing or out of order."""
    if not (collection.health().model or (candidate and collection.candidate_key())):
        return read(collection, page)
    try:
        if suspect:
            other = suspect.predicted or NO_CATEGORY
            answer = collection.explain(page.id, categories=other, against=page.labels, candidate=candidate)
        else:
            answer = collection.explain(page.id, categories=page.labels, candidate=candidate)
    except PagekinError as error:
        return replace(read(collection, page), trouble=str(error))
    # The model has seen a labelled page, so its confidence in that page says nothing.
    return replace(read(collection, page, answer), scores={} if page.labels else answer.scores)


def read(collection: Collection, page: Page, answer: Classified | None = None) -> Reading:
    title, text = " ".join(page.title.split()), _paragraphs(page)
    reasons, neighbours, spans = list[Reason](), list[Neighbour](), set[Span]()
    if answer and answer.explanation:
        why = answer.explanation
        places = collection.find_words(f"{title}\n{text}")

        def words(terms: Terms, most: int) -> list[str]:
            return [term for term in dict(terms) if places(term) and _TELLING.search(term)][:most]

        def shared(category: str) -> Terms:
            """For a method that weighs no words, or a category that is newer than the model."""
            return [
                term
                for own in why.neighbours
                if category in own.labels and own.id != page.id
                for term in own.shared_terms
            ]

        reasons = [
            Reason(
                own.winner,
                own.rival,
                words(own.terms_for, _WORDS) or words(shared(own.winner), _WORDS),
                words(own.terms_against, _WORDS_AGAINST),
            )
            for own in (why, *why.others)
            if own.winner
        ]
        neighbours = [neighbour for neighbour in why.neighbours if neighbour.id != page.id][:_NEIGHBOURS]
        spans = {span for reason in reasons for word in reason.words for span in places(word)}
    heading, *lines = marked(f"{title}\n{text}", sorted(spans)).split("\n")
    lead = text[:_LEAD_CHARS].count("\n") + 1 if text else 0
    is_cut = len(page.text) > _SHOWN_CHARS
    return Reading(heading, lines[:lead], lines[lead:] if text else [], is_cut, answer, reasons, neighbours)


def _paragraphs(page: Page) -> str:
    """A paragraph a line. A long opening one is parted, so that there is a lead to show."""
    lines = page.text[:_SHOWN_CHARS].replace("\u3000\u3000", "\n").splitlines()
    text = "\n".join(line for line in lines if line.strip() not in ("", page.title, page.date))
    end = _SENTENCE_END.search(text, _LEAD_CHARS)
    if (
        end
        and "\n" not in text[_LEAD_CHARS : end.end() + _LEAD_CHARS]
        and len(text) > end.end() + _LEAD_CHARS
    ):
        return f"{text[: end.end()]}\n{text[end.end() :]}"
    return text
