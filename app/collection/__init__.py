"""The Python interface. Each method imports its job when called, so start-up stays fast."""

from pagekin.collection.admin import AdminMethods
from pagekin.collection.candidates import CandidateMethods
from pagekin.collection.crawl import CrawlMethods
from pagekin.collection.ingest import IngestMethods
from pagekin.collection.labels import LabelMethods
from pagekin.collection.queue import QueueMethods
from pagekin.collection.runs import RunMethods


class Collection(
    IngestMethods, CrawlMethods, LabelMethods, CandidateMethods, RunMethods, QueueMethods, AdminMethods
):
    """Pages, labels, an index and models, in one folder. The first `add` or `crawl` makes it.

    `inputs` is a path, a dict such as `{"text": ..., "labels": [...]}`, or an iterable of them.
    """
