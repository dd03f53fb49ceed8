import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pagekin.classifier.features.finding import find_terms
from pagekin.indexer.analysis.terms import term_keys
from pagekin.indexer.ragged import locate

keys = st.lists(st.integers(0, 2**64 - 1) | st.integers(0, 50), max_size=80)


@given(keys, keys)
def test_uneven_keys_are_found_as_by_a_binary_search(held, others):
    vocabulary, wanted = np.unique(np.array(held, np.uint64)), np.array(others + held, np.uint64)
    assert find_terms(vocabulary, wanted).tolist() == locate(vocabulary, wanted).tolist()


def test_real_keys_are_found_in_fields_of_any_size():
    words = [f"w{n}" for n in range(20_000)]
    sizes = {0: 15_000, 1: 1, 4: 300}
    vocabulary = np.unique(np.concatenate([term_keys(words[:size], field) for field, size in sizes.items()]))
    wanted = np.concatenate([term_keys(words, field) for field in range(6)])
    assert np.array_equal(find_terms(vocabulary, wanted), locate(vocabulary, wanted))
