"""A fixed-size heap of the best positive scores. A score and its item share one 64-bit number."""

import numpy as np

from pagekin.classifier.compiled import Number, inlined, kernel

_LOW = np.uint64(0xFFFFFFFF)


@kernel
def offer(heap: np.ndarray, score: float, item: int) -> Number:
    """Keeps the item if it beats the least one, the lower item winning a tie. Gives the least score."""
    entry = np.uint64(np.float32(score).view(np.uint32)) << np.uint64(32) | (_LOW - np.uint64(item))
    if entry > heap[0]:
        size, place, child = np.uint64(len(heap)), np.uint64(0), np.uint64(1)
        while child < size:
            sibling = min(child + np.uint64(1), size - np.uint64(1))
            child += np.uint64(heap[sibling] < heap[child])
            if heap[child] >= entry:
                break
            heap[place] = heap[child]
            place, child = child, child + child + np.uint64(1)
        heap[place] = entry
    return np.uint32(heap[0] >> np.uint64(32)).view(np.float32)


@inlined
def item_of(entry: np.uint64) -> np.uint64:
    return _LOW - (entry & _LOW)


def unpack(heaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each heap's items and scores, best first. An empty place is item -1 with score 0."""
    entries = np.sort(heaps, axis=1)[:, ::-1]
    items = (~entries).astype(np.uint32).view(np.int32)
    return items, (entries >> np.uint64(32)).astype(np.uint32).view(np.float32)
