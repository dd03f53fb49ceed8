"""Bytes to text, for every reader and for the crawler."""

# The fewer there are to choose from, the surer the choice on a short file.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1252"),
)
_LEAST_CONFIDENCE = 0.02


def decode_response(body: bytes, content_type: str) -> tuple[str, str]:
    """The text and encoding of an HTTP response, as a browser finds them: by BOM, header, then meta tag."""
    from w3lib.encoding import html_to_unicode

    encoding, text = html_to_unicode(content_type, body)
    return text, encoding


def decode_file(body: bytes) -> tuple[str, str]:
    """The text and encoding of a saved file, whose meta tag an editor may have left out of date."""
    encoding = encoding_of(body)
    return body.decode(encoding, "replace").lstrip("\ufeff"), encoding


def encoding_of(body: bytes) -> str:
    """The name of the codec that reads a file, or its first part."""
    if body.isascii() and b"\0" not in body:
        return "utf-8"
    import chardet

    found = chardet.detect(body, max_bytes=len(body) + 1, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] not in (None, "cp1252") and found["confidence"] >= _LEAST_CONFIDENCE:
        return str(found["encoding"])
    # One damaged byte makes chardet rule out the true encoding. uchardet bears that, but needs more text.
    from resiliparse.parse.encoding import detect_encoding

    return str(detect_encoding(body, max_len=0))
