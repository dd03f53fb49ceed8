"""Main-text extraction against trafilatura, on pages whose main text people have marked.

Tokens are single Han characters or other runs of word characters. A page's precision and recall compare the
multisets of 4-token runs. Precision is averaged over pages with any output, recall over all pages, and F1 is
the harmonic mean of the two averages. The rules were developed on the even pages of each set, in name order,
so the odd pages are reported too. A page is garbled if its text is not what its true encoding gives, even by
one character; these sets are in UTF-8 or, failing that, GB18030.

Speed is processor time on one core, the best of two passes. pagekin starts from the bytes and also reads the
title, date and other fields; trafilatura, with its defaults, is given the decoded text.

These sets have no true titles or dates, so the last rows only count how often pagekin agrees with a peer:
with trafilatura on a title's letters and digits, and with htmldate on the day of publication.
"""

import json
import re
import tarfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from statistics import fmean, harmonic_mean
from typing import NamedTuple

from benchmarks.report import Row
from pagekin.crawler.html.parse import parse_html

F1_TARGETS = {"articles-en": "0.955", "articles-zh": "0.93", "legacy-zh": "0.92", "forums": "0.80"}
TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def load(archive: Path) -> tuple[list[bytes], list[str]]:
    """The pages and their true texts, in name order."""
    with tarfile.open(archive) as tar:
        files = {PurePosixPath(m.name).name: file.read() for m in tar if (file := tar.extractfile(m))}
    truth = json.loads(files["truth.json"])
    return [files[name] for name in sorted(truth)], [truth[name] for name in sorted(truth)]


def token_runs(text: str) -> Counter[tuple[str, ...]]:
    tokens = TOKEN.findall(text)
    return Counter(tuple(tokens[i : i + 4]) for i in range(max(len(tokens) - 3, bool(tokens))))


def score(texts: Sequence[str], truths: Sequence[str]) -> Score:
    precisions, recalls = [], []
    for found, wanted in zip(map(token_runs, texts), map(token_runs, truths), strict=True):
        shared = (found & wanted).total()
        if found:
            precisions.append(shared / found.total())
        recalls.append(shared / wanted.total() if wanted else 1.0)
    precision, recall = fmean(precisions or [0]), fmean(recalls)
    return Score(precision, recall, harmonic_mean([precision, recall]))


def truly_decoded(page: bytes) -> str:
    try:
        return page.decode("utf-8-sig")
    except UnicodeDecodeError:
        return page.decode("gb18030", errors="replace")


def timed(extract: Callable[..., str], pages: Sequence[str | bytes]) -> tuple[list[str], float]:
    """Each page's text, and pages a second."""
    times = []
    for _ in range(2):
        start = time.process_time()
        texts = [extract(page) for page in pages]
        times.append(time.process_time() - start)
    return texts, len(pages) / min(times)


def run(data: Path) -> Iterator[Row]:
    import trafilatura

    for name, target in F1_TARGETS.items():
        pages, truths = load(data / "extraction" / f"{name}.tar.xz")
        texts, speed = timed(lambda page: parse_html(page, links=False).text, pages)
        decoded = [truly_decoded(page) for page in pages]
        peer_texts, peer_speed = timed(lambda page: trafilatura.extract(page) or "", decoded)
        ours, peer = score(texts, truths), score(peer_texts, truths)
        odd, peer_odd = (score(found[1::2], truths[1::2]) for found in (texts, peer_texts))
        garbled = sum(text != parse_html(page).text for text, page in zip(texts, decoded, strict=True))
        yield Row(f"F1 on {name}", f"{ours.f1:.3f} (trafilatura {peer.f1:.3f})", target)
        yield Row(f"F1 on the odd pages of {name}", f"{odd.f1:.3f} (trafilatura {peer_odd.f1:.3f})")
        yield Row(
            f"Recall on {name}",
            f"{ours.recall:.3f} (trafilatura {peer.recall:.3f}); {garbled} garbled",
            "" if name == "forums" else "0.95, none garbled",
        )
        yield Row(
            f"Pages a second on {name}",
            f"{speed:.0f}, {speed / peer_speed:.1f}x trafilatura's {peer_speed:.0f}",
            "4x",
        )
        yield from _fields_against_peers(name, decoded)


def _fields_against_peers(name: str, pages: Sequence[str]) -> Iterator[Row]:
    import htmldate
    import trafilatura

    ours = [parse_html(page, links=False) for page in pages]
    peer_dates, peer_speed = timed(lambda page: htmldate.find_date(page, original_date=True) or "", pages)
    both = [(own.date, peer) for own, peer in zip(ours, peer_dates, strict=True) if own.date and peer]
    yield Row(
        f"Dates on {name}",
        f"{sum(bool(own.date) for own in ours)} of {len(pages)} (htmldate {sum(map(bool, peer_dates))}, "
        f"at {peer_speed:.0f} pages a second); {sum(a == b for a, b in both)} of {len(both)} agree",
        "",
    )
    peer_titles = [trafilatura.extract_metadata(page, extensive=False).title or "" for page in pages]
    same = sum(
        TOKEN.findall(own.title) == TOKEN.findall(peer) for own, peer in zip(ours, peer_titles, strict=True)
    )
    yield Row(f"Titles on {name}", f"{same} of {len(pages)} agree with trafilatura's", "")
