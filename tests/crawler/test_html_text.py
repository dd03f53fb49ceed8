import json
from html import escape

import pytest

from pagekin.crawler.html.parse import parse_html

ENGLISH = [
    f"On day {day} the river rose again, and the ferry crew carried sandbags from the quay to the old mill."
    for day in range(8)
]
CHINESE = [
    f"第{day}天河水再次上涨，渡船上的工人把沙袋从码头运到老磨坊，一直忙到天黑才回家。" for day in range(8)
]


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def link_list(word, count):
    return "<ul>" + "".join(f'<li><a href="/{n}">{word} number {n}</a></li>' for n in range(count)) + "</ul>"


def site(content, head=""):
    """A template whose names say nothing, so that only the shape of the page can help."""
    return f"""<title>Flood | The Courier</title>{head}<div class="a">{link_list("Channel", 12)}</div>
    <div class="b">{content}</div><div class="c">{link_list("Elsewhere", 12)}</div>
    <div class="d">The Courier is printed in the valley.</div>"""


def lines(html):
    return parse_html(html).text.splitlines()


@pytest.mark.parametrize("story", [ENGLISH, CHINESE])
def test_an_article_loses_its_menus_and_footer(story):
    assert lines(site(f'<h1>Flood</h1><div class="e">{paragraphs(story)}</div>')) == story


@pytest.mark.parametrize(
    "extra",
    [
        '<div class="share-bar">Tell all of your friends about this story today.</div>',
        '<div style="display: none">A sentence that no reader of the page will see.</div>',
        "<nav>Go on to the next story, which is about the harvest.</nav>",
        f'<div id="comments"><p>{"I was there too. " * 20}</p></div>',
        "<p>责任编辑：值班编辑</p>",
        "<script>document.write('Loading the rest of the story.')</script>",
        link_list("Related", 4),
    ],
)
def test_furniture_inside_an_article_is_dropped(extra):
    assert lines(site(f"<h1>Flood</h1>{paragraphs(ENGLISH)}{extra}")) == ENGLISH


@pytest.mark.parametrize("wrapper", ['class="content-sidebar-wrap"', 'style="display:none"', 'id="menu"'])
def test_a_misnamed_wrapper_keeps_its_article(wrapper):
    assert lines(site(f"<h1>Flood</h1><div {wrapper}>{paragraphs(ENGLISH)}</div>")) == ENGLISH


def test_a_dated_story_of_one_sentence_is_no_index():
    content = f'<h1>Flood</h1><div class="f">2024年5月6日</div><div class="e"><p>{CHINESE[0]}</p></div>'
    assert lines(site(content)) == CHINESE[:1]


def test_a_thread_keeps_every_post_and_drops_what_surrounds_them():
    texts = [*ENGLISH[:4], "Thanks"]
    posts = "".join(
        f"""<div class="entry"><div class="who">member{n}</div><div class="count">Posts: {n}</div>
        <div class="comment">{text}</div><div class="do">Quote</div></div>"""
        for n, text in enumerate(texts)
    )
    page = parse_html(site(f"<h1>Flood</h1>{posts}"), "https://example.com/forum/12")
    assert page.text.splitlines() == ["Flood", *texts]


def test_a_manual_keeps_its_code_tables_notes_and_short_sections():
    page = parse_html(
        site(f"""<h1>Flood</h1><section><h2>Use</h2><p>Start the pump before the water reaches the door.</p>
        <div class="code"><pre>pump = Pump()\n<span class="comment"># wait</span>\npump.start()</pre></div>
        </section><section id="menu-options"><h2>Options</h2>{paragraphs(ENGLISH * 2)}
        <div class="sidebar"><p>{CHINESE[0]}</p></div>
        <table><tr><th>Name</th><th>Default</th></tr><tr><td>speed</td><td>3</td></tr></table></section>""")
    )
    assert {"pump = Pump()", "# wait", "pump.start()", "speed 3", CHINESE[0]} <= set(page.text.splitlines())
    assert "Channel" not in page.text
    assert page.headings == "Use\nOptions"


def test_an_index_keeps_its_links():
    html = f"""<nav>{link_list("Channel", 5)}</nav><div class="a"><h1>Reports</h1></div>
    <div class="b"><p>{ENGLISH[0]}</p></div><div class="c">{link_list("Report", 30)}</div>"""
    assert lines(html) == ["Reports", ENGLISH[0], *(f"Report number {n}" for n in range(30))]


def test_a_home_page_without_a_template_keeps_everything():
    html = f"<h1>Our lab</h1>{paragraphs(ENGLISH)}{link_list('Paper', 5)}<address>Room 12</address>"
    assert lines(html) == ["Our lab", *ENGLISH, *(f"Paper number {n}" for n in range(5)), "Room 12"]


@pytest.mark.parametrize(
    "html",
    [
        "word",
        "<footer>word</footer>",
        '<div class="menu"><a href="/">word</a></div>',
        '<div class="comments">word</div>',
        "<title>word</title><h1>word</h1>",
        "<title>other</title><custom-tag>word</custom-tag>",
        '<body style="display:none">word</body>',
        "<frameset><noframes><body><p>word</p></body></noframes></frameset>",
    ],
)
def test_a_page_with_text_never_comes_out_empty(html):
    assert parse_html(html).text == "word"


def test_lines_break_as_in_a_browser():
    html = "<p>河水\n  上涨 a\nb<b>c</b>&shy;d<br>e&nbsp;f</p><div>g<div>h</div>i</div>"
    assert lines(html) == ["河水上涨 a bcd", "e f", "g", "h", "i"]


@pytest.mark.parametrize(
    "code",
    [
        "def pump():\n    if wet:\n\t\tstart(a,  b)",
        '<b>def</b> pump():<br>    <b>if</b> wet:<br>\t\t<span class="comment">start(a,  b)</span>',
        "<div>def pump():</div><div>&nbsp;&nbsp;&nbsp;&nbsp;if wet:</div><div>\t\t<b>start</b>(a,  b)</div>",
    ],
)
def test_code_keeps_its_indents(code):
    html = site(f"<h1>Flood</h1>{paragraphs(ENGLISH)}<pre><code>{code}\n</code></pre>")
    assert lines(html) == [*ENGLISH, "def pump():", "    if wet:", "\t\tstart(a,  b)"]


def as_data(value):
    return json.dumps(value).replace("</", "<\\/")


HELD = {
    "JSON-LD": '<script type="application/ld+json">{}</script>'.format(
        as_data({"@graph": [{"@type": "NewsArticle", "articleBody": "\n".join(CHINESE[:3])}]})
    ),
    "JSON": f'<script type="application/json">{as_data({"content": paragraphs(CHINESE[:3])})}</script>',
    "variable": "<script>var articleHtml = '{}';</script>".format(
        paragraphs(CHINESE[:3]).replace("<", "\\x3c")
    ),
    "template": f"<template>{paragraphs(CHINESE[:3])}</template>",
    "script template": f'<script type="text/template">{paragraphs(CHINESE[:3])}</script>',
    "textarea": f'<textarea style="display:none">{escape(paragraphs(CHINESE[:3]))}</textarea>',
    "hidden": f'<div style="display:none">{paragraphs(CHINESE[:3])}</div>',
    "noscript": f"<noscript>{paragraphs(CHINESE[:3])}</noscript>",
}


@pytest.mark.parametrize("name", HELD)
@pytest.mark.parametrize(
    "shell", ["<p>加载中</p>{}", '<div id="app"></div>{}', site("<h1>Flood</h1>Loading...{}")]
)
def test_an_article_that_waits_for_a_script_is_read(name, shell):
    assert lines(shell.format(HELD[name])) == CHINESE[:3]


@pytest.mark.parametrize("name", HELD)
def test_what_a_page_shows_comes_before_what_it_holds(name):
    assert lines(site(f"<h1>Flood</h1>{paragraphs(ENGLISH)}<p>Loading...</p>{HELD[name]}"))[:8] == ENGLISH


@pytest.mark.parametrize("tag", ["script", "style", "rt", "svg"])
def test_many_unseen_elements_leave_the_text_whole(tag):
    assert parse_html("<p>" + f"ab<{tag}>x</{tag}>" * 5000).text == "ab" * 5000
