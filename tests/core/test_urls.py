import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagekin.core.urls import is_url, loose_url, normalise_url, site_of


@pytest.mark.parametrize(
    ("url", "normal"),
    [
        (" HTTP://Example.COM:80#top", "http://example.com/"),
        ("https://example.com:443/a/./b/../c/..", "https://example.com/a/"),
        ("https://example.com:80/A//b?", "https://example.com:80/A//b"),
        ("http://example.com/%7euser/%2e%2E/a%2fb", "http://example.com/a%2Fb"),
        ("http://example.com/新 闻?q=100%", "http://example.com/%E6%96%B0%20%E9%97%BB?q=100%25"),
        ("http://example.com/s?k=%d0%c2%ce%c5&a=1", "http://example.com/s?k=%D0%C2%CE%C5&a=1"),
        ("http://例子.test/", "http://xn--fsqu00a.test/"),
        ("http://User@[::1]:8080", "http://User@[::1]:8080/"),
        ("not a URL", "not a URL"),
    ],
)
def test_normal_form(url, normal):
    assert normalise_url(url) == normal


@given(st.lists(st.sampled_from([*"/.%?#[]a2eF é新\ud800", "%2e", "..", "%25"])).map("".join))
def test_normalising_twice_changes_nothing(path):
    normal = normalise_url("http://example.com/" + path)
    assert normal.isascii()
    assert normalise_url(normal) == normal


@given(st.sampled_from(["", "http://", "http://[", "x://"]), st.text())
def test_any_text_is_accepted(start, rest):
    assert all(isinstance(form(start + rest), str) for form in (normalise_url, loose_url, site_of))


def test_pasted_spellings_match_and_other_pages_do_not():
    same = ["https://www.Example.com/新闻/#a", "example.com/%e6%96%b0%E9%97%BB", "//example.com:80/新闻"]
    assert {loose_url(url) for url in same} == {"example.com/新闻"}
    others = ["example.com/a", "example.com/A", "example.com/a?1", "example.com/%D0", "example.com/%D1"]
    assert len({loose_url(url) for url in others}) == len(others)


def test_sites_and_web_urls():
    assert [site_of(url) for url in ("http://a:b@News.Example.com:81/x", "/a/b")] == [
        "news.example.com:81",
        "",
    ]
    assert is_url("HTTPS://a")
    assert not any(map(is_url, ["file:///a", "http://", "example.com", "see http://a"]))
