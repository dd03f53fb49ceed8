"""`synonyms`: the words that a search lets stand for one another."""

import os
from collections.abc import Iterable
from pathlib import Path

from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.search.synonyms import Synonyms, read_rules
from pagekin.store.store import Store


def set_synonyms(store: Store, source: str | os.PathLike[str] | Iterable[str]) -> None:
    """Replaces the collection's synonyms with those of a file, or of these lines."""
    db = store.catalog.db
    if isinstance(source, str | os.PathLike):
        from pagekin.crawler.html.decoding import decode_file

        rules = read_rules(decode_file(Path(source).expanduser().read_bytes())[0].splitlines(), str(source))
    else:
        rules = read_rules(source, "The synonyms'")
    with db.write():
        db.set("synonyms", rules)
        db.advance("synonym_changes")


def synonym_lines(store: Store) -> list[str]:
    return [
        ", ".join(typed) + ("" if typed == others else f" => {', '.join(others)}")
        for typed, others in store.catalog.db.get("synonyms") or ()
    ]


def synonyms_of(store: Store) -> Synonyms | None:
    catalog = store.catalog
    if not (changes := catalog.db.get("synonym_changes")):
        return None
    analysis = catalog.analysis
    return store.remember(
        "synonyms", (changes, analysis), lambda: Synonyms(catalog.db.get("synonyms"), words_for(analysis))
    )
