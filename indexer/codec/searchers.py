"""Whoosh's own searcher over a collection's index."""

from whoosh.reading import EmptyReader, MultiReader, SegmentReader
from whoosh.searching import Searcher

from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.codec.codec import ArraySegment, segment_codec
from pagekin.indexer.codec.schema import collection_schema
from pagekin.indexer.index.snapshot import Snapshot


def whoosh_searcher(snapshot: Snapshot, catalog: Catalog) -> Searcher:
    """Its document numbers are the snapshot's rows. The catalog gives the analysis and the stored fields."""
    schema = collection_schema(catalog.analysis)
    readers = []
    for file, segment, live in zip(snapshot.files, snapshot.segments, snapshot.live, strict=True):
        entry = ArraySegment(file, live)
        codec = segment_codec(segment, entry, catalog.pages)
        readers.append(SegmentReader(None, schema, entry, snapshot.generation, codec))
    if len(readers) > 1:
        return Searcher(MultiReader(readers, snapshot.generation))
    return Searcher(readers[0] if readers else EmptyReader(schema))
