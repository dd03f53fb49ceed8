import pytest

from pagekin.core.errors import InputError
from pagekin.crawler.fetch.fetch_one import fetch_record
from support.sites import Reply, page, redirect, tree

SECRET = "s3cr3t"


def members_only(routes):
    """Renews the session with every answer."""

    def route(request):
        if f"id={SECRET}" not in (request.headers["Cookie"] or ""):
            return Reply(status=401)
        reply = routes.get(request.path, Reply(status=404))
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        renewed = {"Set-Cookie": f"id={SECRET}-renewed", "X-Key": request.headers["X-Key"]}
        return Reply(reply.body, reply.status, reply.headers | renewed)

    return route


def secrets_in(site):
    return [path for path, headers, _ in site.requests if SECRET in str(headers)]


@pytest.mark.parametrize(
    "lines",
    [
        "{url} Cookie: theme=dark; id={secret}\n{url}/any/page x-key: {secret}",
        "\ufeff# Netscape HTTP Cookie File\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{secret}\r\n"
        "127.0.0.1\tFALSE\t/\tFALSE\t1\tid\texpired\r\n127.0.0.1\tFALSE\t/\tFALSE\t0\tempty\t\r\n",
    ],
)
def test_a_login_goes_to_its_site_and_nowhere_else(serve, crawler, tmp_path, lines):
    other = serve({"/": page("elsewhere")})
    routes = tree(3) | {"/2": redirect(other.url, 302), "/3": page("three", "/user/logout", "/?do=sign_out")}
    site = serve({}, default=members_only(routes))
    login = tmp_path / "login.txt"
    login.write_text(lines.format(url=site.url, secret=SECRET), "utf-8")
    result = crawler(site.url, login=login, allow_sites=other.url, warc=tmp_path / "all.warc")
    assert result.added == 3 and result.reasons == {"redirect": 1, "logout": 2}
    assert "/" in other.paths and not secrets_in(other)
    assert f"id={SECRET}-renewed" in site.requests[-1][1]["Cookie"]
    login.unlink()
    assert not [
        file for file in tmp_path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()
    ]
    assert SECRET not in repr(result)


@pytest.mark.parametrize("scheme", ["https:", "http:"])
def test_the_login_of_an_https_site_never_goes_over_http(serve, crawler, trusted_tls, monkeypatch, scheme):
    plain_requests = []

    def plain(request):
        plain_requests.append(str(request.headers))
        return page("plain")

    site = serve({"/plain": plain}, tls=trusted_tls)
    site.default = members_only({"/": page("home", site.url.replace("https:", "http:") + "/plain")})
    url = site.url.replace("https:", scheme)
    monkeypatch.setenv("PAGEKIN_LOGIN", f"{url} Cookie: id={SECRET}\n{url} X-Key: {SECRET}")
    assert crawler(site.url).added == 2
    assert plain_requests and SECRET not in plain_requests[0]


def test_a_crawl_without_its_login_is_skipped_and_the_others_go_on(serve, crawler, monkeypatch):
    closed, public = serve({}, default=members_only(tree(3))), serve(tree(3))
    monkeypatch.setenv("PAGEKIN_LOGIN", f"{closed.url} Cookie: id={SECRET}")
    assert crawler(closed.url).added == crawler(public.url).added == 3 and not secrets_in(public)
    assert fetch_record(closed.url + "/2").html
    monkeypatch.delenv("PAGEKIN_LOGIN")
    closed.requests.clear()
    result = crawler(refresh=True)
    assert result.failure and result.unchanged == 3 and not closed.requests
    assert closed.url[7:] in result.advice[0] and "--login" in result.advice[0]

    closed.routes = tree(3)
    monkeypatch.setenv("PAGEKIN_LOGIN", closed.url)
    assert crawler(refresh=True).unchanged == 6
    monkeypatch.delenv("PAGEKIN_LOGIN")
    assert not crawler(refresh=True).failure


@pytest.mark.parametrize(
    "line", ["Cookie: id={}", "id={}", "https://e.example {}", "https://u:{}@e.example A: b"]
)
def test_a_login_that_cannot_be_read_is_not_repeated(serve, crawler, monkeypatch, line):
    site = serve(tree(1))
    monkeypatch.setenv("PAGEKIN_LOGIN", line.format(SECRET))
    with pytest.raises(InputError, match="PAGEKIN_LOGIN line 1") as error:
        crawler(site.url)
    assert SECRET not in str(error.value) and not site.requests
