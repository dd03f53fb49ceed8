from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagekin.core.urls import join_url
from pagekin.crawler.html.parse import parse_html

URL = "https://www.courier.example/news/2024/story.html?page=2"


@pytest.mark.parametrize(
    ("title", "rest", "wanted"),
    [
        ("River floods the mill | The Daily", "", "River floods the mill"),
        ("河水淹没了老磨坊_社会频道_山谷新闻网", "", "河水淹没了老磨坊"),
        ("河水淹没了老磨坊-山谷网", "", "河水淹没了老磨坊"),
        ("Courier - River floods", "", "River floods"),
        ("Daily » River floods the mill", "<h1>River floods the mill</h1>", "River floods the mill"),
        ("Daily | Flood", '<meta property="og:site_name" content="Daily"><h1>Daily</h1>', "Flood"),
        ("pump — Moving water — Manual 2.1", "<h1>pump — Moving water¶</h1>", "pump — Moving water"),
        ("CS 101 - Introduction to Pumps", "", "CS 101 - Introduction to Pumps"),
        ("COVID-19 and snake_case", "", "COVID-19 and snake_case"),
        ("", "<svg><title>icon</title></svg><h1>Flood</h1>", "Flood"),
    ],
)
def test_the_title_loses_the_name_of_the_site(title, rest, wanted):
    assert parse_html(f"<title>{title}</title>{rest}", URL).title == wanted


@pytest.mark.parametrize(
    ("html", "url", "wanted"),
    [
        ('<meta property="article:published_time" content="2024-05-06T23:00:00Z">', "", "2024-05-06"),
        ('<script type="application/ld+json">{"datePublished": "2024-05-06"}</script>', "", "2024-05-06"),
        ("<p>2030年1月1日</p><h1>水灾</h1><p>2024年5月6日 10:30</p>", "", "2024-05-06"),
        ("<h1>Flood</h1><p>Posted May 6th, 2024</p>", "", "2024-05-06"),
        ("<h1>Flood</h1><p>6 May 2024</p>", "", "2024-05-06"),
        ("<p>Flood</p>", "https://example.com/2024/05/06/flood", "2024-05-06"),
        ('<meta name="date" content="2024-02-31">', "", ""),
    ],
)
def test_dates(html, url, wanted):
    assert parse_html(html, url).date == wanted


def test_the_head():
    page = parse_html(
        """<meta name="Description" content=" A wet\n week "><link rel="canonical" href="/story#top">
        <meta name="ROBOTS" content="NoIndex, follow"><meta name="robots" content="noarchive">
        <meta name="otherbot" content="nofollow"><meta http-equiv="Refresh" content="0; URL='next.html'">
        <script src="a.js"></script><script>go()</script>""",
        URL,
    )
    assert page.description == "A wet week"
    assert page.canonical == "https://www.courier.example/story"
    assert page.robots == {"noindex", "follow", "noarchive"}
    assert page.refresh == "https://www.courier.example/news/2024/next.html"
    assert page.script_count == 2


def test_links_come_in_order_once_each_and_only_for_the_web():
    html = """<nav><a href=" /b#one ">b</a></nav><a href="/b#two">b</a><iframe src="//b.example/f"></iframe>
    <a href="/ad" rel="sponsored NOFOLLOW">ad</a><a href="mailto:a@example.com">m</a><a href="http://[">x</a>
    <a href="javascript:go()">j</a><a href="file:///notes.txt">f</a><a href="HTTP://c.example/">c</a>"""
    wanted = ["https://www.courier.example/b", "https://b.example/f", "http://c.example/"]
    assert parse_html(html, URL).links == wanted
    assert parse_html(html, URL, links=False).links == []


def test_a_file_address_is_no_canonical_refresh_or_base():
    html = """<base href="file:///"><link rel=canonical href="file:///a"><a href="/b">b</a>
    <meta http-equiv=refresh content="0;url=file:///a">"""
    page = parse_html(html, URL)
    assert (page.canonical, page.refresh, page.links) == ("", "", ["https://www.courier.example/b"])


def test_links_follow_the_base_and_a_refresh_in_noscript_is_ignored():
    html = """<base href="../../"><noscript><meta http-equiv="refresh" content="0;url=nojs.html"></noscript>
    <a href="a.html">a</a>"""
    page = parse_html(html, URL)
    assert (page.links, page.refresh) == (["https://www.courier.example/a.html"], "")


def test_without_a_url_relative_links_stay_as_written():
    assert parse_html('<a href="../a?k=新#x">a</a><a href="tel:1">b</a>').links == ["../a?k=新"]


@pytest.mark.parametrize(("encoding", "query"), [("gbk", "%D0%C2%CE%C5"), ("utf-16", "%E6%96%B0%E9%97%BB")])
def test_a_query_is_sent_in_the_encoding_of_the_page(encoding, query):
    page = parse_html('<a href="/s?k=新闻">a</a>'.encode(encoding), URL, f"text/html; charset={encoding}")
    assert page.links == [f"https://www.courier.example/s?k={query}"]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from([URL, "http://a.example", "http://a.example/b/", "http://a.example/b?c/d"]),
    st.sampled_from(["", "/", "../", "../../../", "./", "http://b.example/", "//b.example/"]),
    st.lists(st.sampled_from(["a", "b.html", "c/", "../", "./", "%20", "?q=1/../2", "x=y", "_"]), max_size=4),
)
def test_quick_resolving_agrees_with_plain_joining(url, start, parts):
    address = start + "".join(parts)
    assert parse_html(f'<a href="{escape(address)}">a</a>', url).links == [join_url(url, address)]


HEADLINE = "河水淹没了山谷里的老磨坊和渡口"
STORY = "<p>河水再次上涨，渡船上的工人把沙袋从码头运到老磨坊，一直忙到天黑才回家。</p>" * 2
ENGLISH = "<p>The river rose again, and the ferry crew carried sandbags from the quay to the old mill.</p>"


@pytest.mark.parametrize(
    "title", ["山谷新闻网", "山谷市人民政府门户网站", "社会频道_山谷网", "今日山谷", "Courier"]
)
@pytest.mark.parametrize(
    "top",
    [
        f"<h1>{HEADLINE}</h1>",
        f"<header><h2>{HEADLINE}</h2></header><p>来源：本站</p>",
        f'<h1><a href="/">山谷</a></h1><div class="news_title">{HEADLINE}</div>',
        f'<meta property="og:title" content="{HEADLINE}">',
    ],
)
def test_the_headline_replaces_a_title_that_only_names_the_site(title, top):
    page = parse_html(f'<title>{title}</title><div class="a">{top}<div class="b">{STORY}</div></div>', URL)
    assert page.title == HEADLINE and HEADLINE not in page.text


def test_the_name_of_the_site_may_be_a_heading_too():
    html = f"<title>山谷新闻网</title><h1>山谷新闻网</h1><h2>{HEADLINE}</h2>{STORY}"
    assert parse_html(html).title == HEADLINE


@pytest.mark.parametrize(
    ("title", "content"),
    [
        ("Pumps", f"<h1>Pumps</h1><h2>Installing one in a cellar</h2>{ENGLISH}"),
        ("Pumps", f"<h2>Installing one in a cellar</h2>{ENGLISH}<h2>Repairs</h2>{ENGLISH}"),
        ("Ann Lee's home page", f"<h1>Ann Lee, professor of hydraulics</h1>{ENGLISH}"),
        (
            "Why the mill was lost to the flood",
            f"<h1>A long and wet week for the valley's ferry crew</h1>{ENGLISH}",
        ),
        ("社会频道", f'<div><h2><a href="/1">{HEADLINE}</a></h2>{STORY}</div>' * 3),
    ],
)
def test_a_title_of_its_own_stays(title, content):
    assert parse_html(f'<title>{title}</title><div class="a">{content}</div>').title == title


@pytest.mark.parametrize("headline", [HEADLINE, "Notes on the pump's motor", "水泵 V2"])
def test_a_date_follows_a_headline_that_the_title_repeats_with_a_suffix(headline):
    html = (
        f"<title>{headline}-Heron-QX.NET</title><p>2030-01-01</p><h1>{headline}</h1><p>发表于2024-05-14</p>"
    )
    page = parse_html(html)
    assert (page.title, page.date) == (headline, "2024-05-14")


@pytest.mark.parametrize(
    "place",
    [
        "<script>var createTime='2024-05-14 09:30';</script>",
        '<script>state = {"now": "2030-01-01", "publish_time": 1715679000000}</script>',
        '<script>self.push("{\\"createdAt\\":\\"2024-05-14T09:30:00Z\\"}")</script>',
        '<meta itemprop="dateUpdate" content="2024-05-14 09:30:00">',
        '<meta name="dateModified" content="2030-01-01"><meta name="PubTime" content="2024/5/14">',
        '<meta property="og:url" content="https://e.example/2024/05/14/flood">',
        "<p>发布时间：<b>2024年5月14日</b></p>",
        "<p>Posted on May 14, 2024 by Ann</p>",
        '<span class="post-date" title="2024-05-14">3 days ago</span>',
    ],
)
def test_a_date_is_found_wherever_the_page_keeps_it(place):
    today = '<div class="date">今天是2030年1月1日</div>' + "<a href=/>A link in the menu</a>" * 3
    assert parse_html(f"<title>Flood</title>{today}<h1>Flood</h1>{ENGLISH * 3}{place}").date == "2024-05-14"


@pytest.mark.parametrize(
    "place",
    [
        "<p>报名日期：2024年5月14日</p><p>© 2024</p>",
        "<script>var expires = '2024-05-14'</script><img src='/2024/05/14/a.png'>",
        '<ul><li><a href="/b">Another story</a><span class="date">2024-05-14</span></li></ul>',
    ],
)
def test_another_thing_s_date_is_not_the_page_s(place):
    assert parse_html(f"<title>Flood</title><h1>Flood</h1>{ENGLISH * 3}{place}").date == ""


def test_a_byte_order_mark_is_no_text():
    assert parse_html("\ufeff<title>水</title><p>河".encode(), URL, "text/html").text == "河"
