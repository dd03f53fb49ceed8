"""`synonyms`: the words that a search lets stand for one another."""

import os
from collections.abc import Iterable
from pathlib import Path

from pagekin.indexer.analysis.words import Words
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


def synonyms_of(store: Store, words: Words) -> Synonyms | None:
    db = store.catalog.db
    if not (changes := db.get("synonym_changes")):
        return None
    return store.remember("synonyms", (changes, words), lambda: Synonyms(db.get("synonyms"), words))
