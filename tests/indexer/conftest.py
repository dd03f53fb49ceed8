import pytest

from pagekin.indexer.search import loops


@pytest.fixture(scope="module", params=["interpreted", "compiled"])
def both_ways(request):
    """Runs a test with the search loops in Python, and again with them compiled."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loops, "_steps_left", float("inf") if request.param == "interpreted" else -1)
        yield
