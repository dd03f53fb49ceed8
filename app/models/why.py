"""What the model says of a stored page, and why."""

from typing import TYPE_CHECKING

from pagekin.core.page import Page

if TYPE_CHECKING:
    from pagekin.collection import Collection
    from pagekin.models.classify import Classified


def why(collection: "Collection", page: Page) -> "Classified":
    content = {name: getattr(page, name) for name in ("url", "title", "text", "headings", "description")}
    return collection.classify(content, explain=True, jobs=1)[0]
