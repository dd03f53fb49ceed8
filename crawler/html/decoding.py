"""Bytes to text. Each function returns the text and the name of its encoding."""

from contextlib import suppress

# What to try where the detected encoding fails. The detector says UTF-8 of a text too short to judge.
_SECOND_CHOICES = {"utf-8": ["gb18030"], "big5": ["cp950", "big5hkscs"]}


def decode_response(body: bytes, content_type: str) -> tuple[str, str]:
    """Decode an HTTP response as a browser would: by BOM, header, then meta tag."""
    from w3lib.encoding import html_to_unicode

    encoding, text = html_to_unicode(content_type, body)
    return text, encoding


def decode_file(body: bytes) -> tuple[str, str]:
    """Decode a saved file by its bytes alone, for editors re-encode pages and leave the meta tag."""
    # The detector takes some sound UTF-8, such as English with an emoji, for a single-byte encoding.
    with suppress(UnicodeDecodeError):
        return body.decode("utf-8-sig"), "utf-8"
    from resiliparse.parse.encoding import bytes_to_str, detect_encoding

    encoding = str(detect_encoding(body, max_len=0))  # all of it: a sample may miss the telling bytes
    others = _SECOND_CHOICES.get(encoding, [])
    return bytes_to_str(body, encoding, errors="replace", fallback_encodings=others), encoding
