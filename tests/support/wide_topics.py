"""Short pages on topics with many words, so that a few labelled pages hold only a few of them."""

import random

from pagekin import Collection

TOPICS = ("apple", "boat", "comet", "drum")
EVEN = dict.fromkeys(TOPICS, 120)


def wide_pages(sizes=EVEN, seed=0, prefix="p"):
    """One page in six says its topic's name."""
    rng = random.Random(seed)
    topics = [topic for topic, size in sizes.items() for _ in range(size)]
    rng.shuffle(topics)

    def text(topic):
        words = [f"{topic}{rng.randrange(150)}x" for _ in range(7)]
        words += [f"common{rng.randrange(100)}x" for _ in range(5)] + [topic] * (rng.random() < 1 / 6)
        return " ".join(rng.sample(words, len(words)))

    return [{"id": f"{prefix}{n}", "text": text(topic), "labels": [topic]} for n, topic in enumerate(topics)]


def without_labels(pages):
    return [{key: value for key, value in page.items() if key != "labels"} for page in pages]


def first_of_each(pages, counts):
    by_topic = {topic: [page for page in pages if page["labels"] == [topic]] for topic in counts}
    return [page for topic, count in counts.items() for page in by_topic[topic][:count]]


def partly_labelled(path, pages, labelled):
    collection = Collection(path)
    collection.add([page if page in labelled else without_labels([page])[0] for page in pages])
    return collection


def accuracy(collection, pages):
    answers = collection.classify(without_labels(pages))
    return sum(list(a.labels) == page["labels"] for a, page in zip(answers, pages, strict=True)) / len(pages)
