"""Postings for the labelled pages that have gone from their sites. Only models read them."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson
from xxhash import xxh3_64_hexdigest

from pagekin.core.errors import DamagedError
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.index.segment import Segment

_SEGMENT_PAGES = 2000


def gone_segments(catalog: Catalog, versions: dict[int, int], folder: Path, read_only: bool) -> list[Segment]:
    """For these pages, by ascending key. They are kept in `folder`, so that no command cuts words again."""
    pairs, settings = list(versions.items()), [catalog.analysis.digest, catalog.db.get("libraries")]
    parts = [dict(pairs[start : start + _SEGMENT_PAGES]) for start in range(0, len(pairs), _SEGMENT_PAGES)]
    paths = [folder / f"{xxh3_64_hexdigest(orjson.dumps([settings, *part.items()]))}.gone" for part in parts]
    for outdated in () if read_only else set(folder.glob("*.gone")) - set(paths):
        with suppress(OSError):
            outdated.unlink()
    return [_segment(catalog, part, path, read_only) for part, path in zip(parts, paths, strict=True)]


def _segment(catalog: Catalog, versions: dict[int, int], path: Path, read_only: bool) -> Segment:
    with suppress(DamagedError):
        segment = Segment.open(path)
        segment.verify()
        return segment
    from pagekin.indexer.index.building import build_segment  # slow to import

    pages = catalog.pages.get(versions, retired=True)
    segment = build_segment(list(pages.values()), catalog.analysis, positions=False)
    segment.columns.keys = np.array(list(pages), np.int64)
    segment.columns.versions = segment.columns.stories = np.array([versions[key] for key in pages], np.int64)
    if not read_only:
        with suppress(OSError):  # the folder may not be writable
            segment.save(path)
    return segment
