"""Odd encodings, broken markup and the limits."""

import codecs
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagekin.core.errors import InputError
from pagekin.core.limits import PAGE_BYTES
from pagekin.crawler.html import tree
from pagekin.crawler.html.decoding import decode_file
from pagekin.crawler.html.parse import parse_html

SIMPLIFIED = "图书馆开放时间调整，请读者注意。周末照常开放，节假日另行通知。"
TRADITIONAL = "圖書館開放時間調整，請讀者注意。週末照常開放，節假日另行通知。"
GBK_PAGE = '<meta charset="gb2312"><p>前文 喆 後文</p><p>结尾</p>'.encode("gbk")


@pytest.mark.parametrize("content_type", [None, "text/html"])
def test_gb2312_means_gbk(content_type):
    assert parse_html(GBK_PAGE, content_type=content_type).text == "前文 喆 後文\n结尾"


@pytest.mark.parametrize("content_type", [None, "text/html"])
@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_one_bad_byte_costs_one_character(content_type, encoding):
    half = f"<meta charset={encoding}><p>{SIMPLIFIED * 7}".encode(encoding)
    page = parse_html(half + b"\xff" + half, content_type=content_type)
    assert page.text == f"{SIMPLIFIED * 7}\ufffd\n{SIMPLIFIED * 7}"


@pytest.mark.parametrize(
    "body",
    [
        b"\xff" + SIMPLIFIED.encode("gbk") + b"\xff",
        "1,the market rose,股市\n2,the team won,体育\n".encode("gbk").replace(b"\xb9", b"\xff"),
        "Погода на завтра будет ясной, и ветра не ждут".encode("cp1251"),
    ],
)
def test_a_file_that_no_encoding_fits_is_refused_and_not_garbled(body):
    with pytest.raises(InputError, match="--encoding"):
        parse_html(b"<p>" + body)


@pytest.mark.parametrize("text", [SIMPLIFIED, "明天的天气预报", "Müller’s café isn’t open – “sorry”"])
def test_an_early_bad_byte_does_not_garble_utf8(text):
    assert decode_file(b"\xe9 " + text.encode())[0] == f"\ufffd {text}"


@pytest.mark.parametrize("text", ["ação", "A informação não está disponível", "« déjà » – l’été", "Größe"])
def test_western_text_is_not_refused(text):
    assert decode_file(text.encode("cp1252"))[0] == text


def test_a_file_saved_as_utf8_is_read_so_whatever_its_meta_says():
    assert parse_html('<meta charset="gb2312"><p>天气预报</p>'.encode()).text == "天气预报"


def test_a_bom_beats_the_header():
    body = codecs.BOM_UTF8 + "<p>你好</p>".encode()
    assert parse_html(body, content_type="text/html; charset=gbk").text == "你好"


def test_a_meta_tag_with_only_a_charset_counts():
    body = '<meta http-equiv="Content-Type" content="charset=gbk"><p>天气预报</p>'.encode("gbk")
    assert parse_html(body, content_type="text/html").text == "天气预报"


@pytest.mark.parametrize(
    ("text", "bom", "encoding"),
    [
        (SIMPLIFIED, codecs.BOM_UTF8, "utf-8"),
        (SIMPLIFIED, codecs.BOM_UTF16_LE, "utf-16-le"),
        (SIMPLIFIED, codecs.BOM_UTF16_BE, "utf-16-be"),
        (SIMPLIFIED, b"", "gbk"),
        ("天气预报", b"", "gbk"),
        (TRADITIONAL, b"", "big5"),
        (TRADITIONAL + "裏", b"", "cp950"),
    ],
)
def test_files_from_windows(text, bom, encoding):
    assert decode_file(bom + text.encode(encoding))[0] == text


@pytest.mark.parametrize("end", ["</body>", "</body></html>"])
def test_what_follows_the_end_tag_is_read(end):
    page = parse_html(f'<html><body><p>one</p>{end}two<p><a href="/x">three</a></p>', "http://a.example/")
    assert (page.text, page.links) == ("one\ntwo\nthree", ["http://a.example/x"])


@pytest.mark.parametrize("depth", [300, 3000])
def test_unclosed_tags_lose_nothing(depth):
    html = "<title>深</title>" + "<div>" * depth + 'deep<p>tail <a href="/x">尾</a></p><script>a<b</script>'
    page = parse_html(html, "http://a.example/")
    assert (page.title, page.text, page.links) == ("深", "deep\ntail 尾", ["http://a.example/x"])


def test_a_huge_script_hides_nothing():
    assert parse_html(f"<p>one</p><script>{'x' * 11_000_000}</script><p>two</p>").text == "one\ntwo"


def test_an_instruction_that_word_left_hides_nothing():
    assert parse_html("<p>会议决定<?xml:namespace prefix = o />明年开工</p>").text == "会议决定明年开工"


def test_a_nul_byte_leaves_no_trace():
    assert parse_html(b"<p>one\0</p><p>two</p>").text == "one\ntwo"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b" " * (PAGE_BYTES + 1), "larger than"),
        (lambda: "<div>" * (tree.MAX_DEPTH + 1), "deep"),
        (lambda: "<div>" * 3000 + "<br>" * tree.MAX_DEEP_TAGS, "deep"),
        (lambda: "<br>" * (tree.MAX_TAGS + 1), "tags"),
        (lambda: "<p " + " ".join(f"a{n}" for n in range(100_000)) + ">", "attributes"),
    ],
)
def test_a_page_past_a_limit_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        parse_html(make())


TAGS = [
    *("html", "head", "body", "title", "div", "p", "a", "h1", "table", "tr", "td", "pre", "nav", "aside"),
    *("main", "noscript", "svg", "frameset", "noframes", "o:p", "br"),
]
PIECES = [
    *(f"<{tag}>" for tag in TAGS),
    *(f"</{tag}>" for tag in TAGS),
    *('<a href="//[?新">', '<base href="', '<div class="comments">', "<p hidden>", "<!--", "<?x ?>", '">'),
    *("<meta charset=iso-2022-kr>", "<meta charset=x-user-defined>", '<meta http-equiv=refresh content="0;'),
    *(
        "&#1;",
        "&#xD800;",
        "\x01",
        "\x0c",
        "\uffff",
        " - ",
        "_",
        "2024-13-45",
        "河水上涨。" * 12,
        "word " * 30,
    ),
]
MARKUP = st.lists(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=6), max_size=40).map(b"".join)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(
    MARKUP | st.binary(),
    st.sampled_from(["", "http://a.example/b", "http://[", "notes.html"]),
    st.sampled_from([None, "", "text/html", "text/html; charset=gbk", "text/html; charset=nonsense"]),
)
def test_no_bytes_crash_the_parser(body, url, content_type):
    try:
        page = parse_html(body, url, content_type)
    except InputError as error:
        assert content_type is None and "--encoding" in str(error)
        return
    fields = "\n".join([page.title, page.text, page.headings, page.description])
    assert not re.search(r"[\0-\x09\x0b-\x1f\ud800-\udfff]", fields)
    assert all(line and line == line.strip() for line in page.text.splitlines())
    assert not url or all(link.startswith(("http://", "https://")) for link in page.links)
