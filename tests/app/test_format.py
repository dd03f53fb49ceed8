"""A collection of each released format opens whole. Never remake these files."""

import shutil
from pathlib import Path

from pagekin import Collection


def test_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "data" / "format-1.zip", tmp_path / "c")
    collection = Collection(tmp_path / "c")
    info = collection.info()
    assert (info.pages, info.predicted, info.categories) == (5, 1, {"体育/足球": 2, "美食": 2})
    assert collection.page("http://example.com/1").meta == {"section": "厨房"}
    assert collection.page("5").predicted == ("美食",)
    assert [hit.id for hit in collection.search('"头球破门"').hits] == ["3"]
    assert collection.classify({"text": "the striker scores"})[0].labels == ("体育/足球",)
    assert collection.undo().note == "rename 足球 to 体育/足球"
    assert collection.add({"text": "拾页小报"}).added == 1
    assert collection.check().pages == 6
