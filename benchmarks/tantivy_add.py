"""What an expert would write in place of `add`: `python -m benchmarks.tantivy_add FOLDER FILE.jsonl`.

It is a program of its own, so that it pays for its start-up and for no import of pagekin. rjieba cuts the
text, and tantivy indexes the words with their positions and stores the text. One thread has room to build
a single segment, so nothing is merged. This was the fastest of the setups that were tried. It drops
punctuation before indexing, and does not fold case, look for copies or check ids.
"""

import sys
from pathlib import Path

import orjson
import rjieba
import tantivy


def add(folder: Path, source: Path) -> None:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    schema.add_text_field("category", fast=True, tokenizer_name="raw", index_option="basic")
    schema.add_text_field("words", tokenizer_name="whitespace")
    schema.add_bytes_field("text", stored=True)
    folder.mkdir()
    writer = tantivy.Index(schema.build(), str(folder)).writer(1_000_000_000, 1)
    with source.open("rb") as lines:
        for page in map(orjson.loads, lines):
            document = tantivy.Document()
            document.add_text("id", page["id"])
            for label in page.get("labels", ()):
                document.add_text("category", label)
            document.add_text("words", " ".join(filter(str.isalnum, rjieba.cut(page["text"]))))
            document.add_bytes("text", page["text"].encode())
            writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


if __name__ == "__main__":
    add(*map(Path, sys.argv[1:]))
