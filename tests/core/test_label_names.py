import pytest

from pagekin.core.errors import InputError
from pagekin.core.labels import clean_labels, is_within, lineage


def test_labels_lose_stray_spaces_slashes_and_repeats():
    assert clean_labels([" sports / foot  ball/", "/", "sports/foot ball"]) == ("sports/foot ball",)


@pytest.mark.parametrize("label", ["x" * 201, "a/" * 11])
def test_an_outsized_label_is_refused(label):
    with pytest.raises(InputError, match="Shorten"):
        clean_labels([label])


def test_the_tree_goes_by_whole_levels():
    assert lineage("a/b/c") == ["a", "a/b", "a/b/c"]
    assert is_within("art/music", "art")
    assert not is_within("artists", "art")
