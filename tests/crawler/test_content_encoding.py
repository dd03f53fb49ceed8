import gzip
import random
import zlib

import brotlicffi
import pytest

from pagekin.core.errors import InputError
from pagekin.crawler.fetch.content_encoding import decompress

BODY = random.Random(1).randbytes(9000).hex().encode()
SENT = [
    ("gzip", gzip.compress(BODY)),
    ("X-Gzip", gzip.compress(BODY[:99]) + gzip.compress(BODY[99:])),
    ("deflate", zlib.compress(BODY)),
    ("deflate", zlib.compress(BODY, wbits=-15)),
    ("br", brotlicffi.compress(BODY)),
]


@pytest.mark.parametrize(("encoding", "sent"), SENT, ids=range(len(SENT)))
def test_a_body_is_whole_or_past_the_limit_or_refused(encoding, sent):
    assert decompress(sent, encoding, len(BODY)) == BODY
    cut = decompress(sent, encoding, 12000)
    assert len(cut) > 12000 and BODY.startswith(cut)
    with pytest.raises(InputError, match="cut short"):
        decompress(sent[: len(sent) // 2], encoding, len(BODY))
