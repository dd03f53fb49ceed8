"""Redirects by other means than a plain 3xx, and pages that only seem to be there."""

import pytest

from pagekin.crawler.reading import read_response
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Response, Visit
from support.sites import Reply, page, redirect, tree

URL = "http://e.example/news/12.html"


def read(html, url=URL, **headers):
    return read_response(
        Visit(url), Response(200, [("Content-Type", "text/html"), *headers.items()], html.encode())
    )


def gated(routes, cookie, gate):
    """Serves nothing to a visitor without the cookie, which `gate` sets, or else the page itself."""

    def route(request):
        path, _, back = request.path.partition("?")
        if path == "/robots.txt":
            return ""
        if request.headers["Cookie"] == cookie and path != "/gate":
            return routes.get(path, Reply(status=404))
        if gate and path != "/gate":
            return redirect(gate.format(path), 302)
        return Reply(status=302, headers={"Location": back or ("/" if gate else path), "Set-Cookie": cookie})

    return route


@pytest.mark.parametrize("cookie", ["seen=1", "a=YQ==/+", 'a="x y"'])
@pytest.mark.parametrize("gate", ["", "/gate", "/gate?{}"])
def test_a_cookie_check_is_passed_in_every_run(serve, crawler, cookie, gate):
    site = serve({}, default=gated(tree(7), cookie, gate))
    assert crawler(site.url).reasons == {} and len(crawler.pages()) == 7
    result = crawler(site.url, refresh=True)
    assert (result.unchanged, result.reasons) == (7, {})


@pytest.mark.parametrize(
    "cookie", ["city=\xb1\xb1\xbe\xa9", "a=b\x7f", "=", "a b=c; Max-Age=x; Expires=soon", 'j={"a":1}']
)
def test_an_odd_cookie_does_no_harm(serve, crawler, cookie):
    site = serve(tree(3))
    site.routes["/"] = Reply(site.routes["/"], headers={"Set-Cookie": cookie})
    assert crawler(site.url).added == 3


def test_looking_for_a_cookie_check_keeps_to_the_rules_and_asks_for_nothing_twice(serve, crawler):
    targets = {"/a": "/b", "/b": "/c", "/d": "/secret", "/e": "/out"}
    routes = {path: redirect(to, 302) for path, to in targets.items()}
    site = serve(routes | {"/robots.txt": "User-agent: *\nDisallow: /secret", "/c": page("sea")})
    site.routes["/"] = page("home", "/a", "/d", "/e")
    crawler(site.url, exclude="/out", sitemaps=False)
    assert sorted(site.paths) == ["/", "/a", "/b", "/c", "/d", "/e", "/robots.txt"]
    assert set(crawler.pages()) == {"/", "/c"}


def test_a_seed_may_redirect_from_http_to_https(serve, crawler, trusted_tls):
    def route(request):
        return (
            tree(3).get(request.path, Reply(status=404))
            if request.is_https
            else redirect(site.url + request.path)
        )

    site = serve({}, default=route, tls=trusted_tls)
    result = crawler(site.url.replace("https:", "http:"))
    assert not result.failure and result.reasons == {"redirect": 1}
    assert sorted(page.url for page in crawler.pages().values()) == [
        site.url + path for path in sorted(tree(3))
    ]


def test_a_home_page_that_only_runs_a_script_leads_on(serve, crawler):
    site = serve(
        {"/": '<script>window.location.href="/cn/"</script>', "/cn/": page("你好", "a"), "/cn/a": page("甲")}
    )
    assert not crawler(site.url).failure
    assert set(crawler.pages()) == {"/cn/", "/cn/a"}


@pytest.mark.parametrize(
    ("html", "permanent"),
    [
        ('<meta http-equiv="refresh" content="0;url=/cn/">', True),
        ('<meta http-equiv="Refresh" content="5; /cn/"><p>We have a new address.</p>', False),
        ("<title>Acme</title><script>location = '/cn/';</script>", False),
        ("<script>top.location.replace( '../cn/' )</script><p>Welcome to Acme.</p>", False),
        ('<script>setTimeout(function () { location.href = "\\/cn\\/" }, 99)</script><p>Acme</p>', False),
        ("<script>function go() { document.location.assign('/cn/') }</script>正在跳转……", False),
        ("<body onload=\"window.location='/cn/'\">", False),
    ],
)
def test_only_a_refresh_without_delay_is_permanent(html, permanent):
    outcome = read(html)
    assert (outcome.page, outcome.target, outcome.permanent) == (None, "http://e.example/cn/", permanent)


def test_a_refresh_may_be_a_header():
    assert read("", Refresh="0; url=/cn/").target == "http://e.example/cn/"


@pytest.mark.parametrize(
    ("head", "links"),
    [
        ('<meta http-equiv="refresh" content="1800;url=/logout">', []),
        ('<meta http-equiv="refresh" content="30;url=/next">', ["/next"]),
        ('<meta http-equiv="refresh" content="5">', []),
        ("<script>if (isPhone()) location.href = '/m/'</script>", ["/m/"]),
        ("<script>if (zh) location = '/cn/'; else location = '/en/'</script>", ["/cn/", "/en/"]),
        ("<script>location.href = '/s?q=' + word; map.location = '/x'; location == '/y'</script>", []),
        ("<script>\n// location.href = '/old/'\n</script>", []),
    ],
)
def test_a_short_page_that_may_stay_is_stored(head, links):
    outcome = read(page("The office is closed on Friday.", head=head))
    assert outcome.page and outcome.links == ["http://e.example" + link for link in links]


MENU = "<div>" + "".join(f'<a href="/{n}">Section number {n} of our site</a> ' for n in range(60)) + "</div>"


@pytest.mark.parametrize(
    "html",
    [
        "<title>404 页面不存在</title><p>404 页面不存在 /news/12.html</p>",
        "<p>404 页面不存在：/news/12.html</p>",
        f"{MENU}<div><h2>很抱歉，您访问的页面不存在或已被删除！</h2><p>请检查您的网址。</p></div>",
        "<title>提示信息</title><p>该文章已被删除，即将返回</p><meta http-equiv=refresh content='3;url=/'>",
        "<p>找不到網頁</p>",
        "<title>Acme</title><p>The requested URL /news/12.html was not found on this server.</p>",
        f"<title>Page not found - Acme</title>{MENU}<p>It may have been moved. Try the search box.</p>",
        "<title>Acme</title><h1>Oops! We can’t find that page.</h1>",
        "<title>Acme</title><h1>404</h1><p>Sorry, the page you are looking for doesn't exist.</p>",
        "<title>Error 404</title><img src=lost.png>",
    ],
)
def test_a_page_that_says_it_is_missing_is_not_found(html):
    assert read(html).reason is Reason.GONE


@pytest.mark.parametrize(
    ("path", "html"),
    [
        ("/a", "<h1>404 Not Found</h1><p>This status code tells a client that the resource is missing.</p>"),
        ("/a", "<h1>404 Not Found</h1><p>I get this from nginx after each deploy, any idea?</p>"),
        (
            "/a",
            "<h1>Page not found</h1>" + "<p>Check each link before you go back to the home page.</p>" * 30,
        ),
        ("/a", "<h1>页面不存在怎么办</h1><p>请检查网址。</p>"),
        ("/a", "<h1>404 页面不存在</h1><p>这个错误表示服务器上没有这个文件。</p>"),
        ("/a", "<h1>Page not found</h1><p>Our report shows n/a for each visit since May.</p>"),
        ("/a", "<h1>Page not found errors are rising</h1>"),
        ("/a", "<h1>Flight 404 not found after a week</h1>"),
        (
            "/a",
            "<h1>Codes</h1><table><tr><td>200<td>OK<tr><td>403<td>Forbidden<tr><td>404<td>Not Found</table>",
        ),
        ("/status/404", "<h1>404 Not Found</h1><p>The page does not exist.</p>"),
        ("/404", "<title>404</title><p>About wae.</p>"),
    ],
)
def test_a_page_about_missing_pages_is_stored(path, html):
    assert read(html, "http://e.example" + path).page


def test_dead_links_that_answer_200_are_counted_and_retired(serve, crawler):
    site = serve(tree(3), default=lambda request: f"<p>404 页面不存在 {request.path}</p>")
    site.routes |= {"/": page("home", "/2", "/3", "/dead", "/404.html"), "/3": page("three")}
    assert crawler(site.url).reasons == {"not_found": 2}
    del site.routes["/2"]
    site.routes["/3"] = redirect("/404.html", 302)
    assert crawler(site.url, refresh=True).retired == 2
