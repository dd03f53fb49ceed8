"""Knows a page that says "not found" although its server answered 200.

A wrong verdict retires a real page. So the page must state it plainly, and say next to nothing else.
"""

import re
from urllib.parse import unquote

from pagekin.crawler.html.parse import Parsed

_MOST_BYTES = 800  # outside links
_SENTENCE_BYTES = 20
_OPENING_LINES = 6

_THING = r"(?:web ?)?(?:page|url|file|article|post|story|content|document|resource|product|item|topic|thread)"
_ENGLISH = (
    rf"(?:(?:the|this|that|your) )?(?:requested )?{_THING}"
    r"(?: (?:that |which )?you\b[\w' ]{1,30}?| requested)?"
    r" (?:(?:is |was |has |could |can ?|does ?|did )?(?:not|n't|'t|no longer)|(?:was|could|can|does|is)n?'t)"
    r"(?: be| been| seem to)? (?:found|exists?)(?: on this (?:server|site|website)| here| any ?more)?"
    rf"|(?:the|this|that) {_THING} (?:has been|was) (?:removed|deleted)"
    rf"|(?:we|i) (?:could|can)(?: ?not|n?'t)(?: seem to)? find (?:the|this|that|what)[\w' ]{{1,40}}"
    rf"|no such {_THING}|not found|nothing found"
)
_CHINESE_THING = (
    "(?:页面|頁面|网页|網頁|文章|内容|內容|文件|资源|資源|信息|新闻|新聞|帖子|主题|商品|链接|地址)"
)
_THAT_YOU_WANT = r"(?:[您你]\w{1,6}的|指定的|请求的|請求的|该|該|此|这个|這個|当前|相关|对应的?)?"
_CHINESE = (
    rf"{_THAT_YOU_WANT}{_CHINESE_THING}(?:可能|已经?|已經)?"
    r"(?:不存在|未找到|[没沒]有?找到|找不到|[无無]法找到|不[见見]了|走[丢丟]了|[丢丟]失|被?[删刪]除)(?:了|啦|或\w{1,20})?"
    rf"|(?:找不到|未找到|[没沒]有?找到|[无無]法找到){_THAT_YOU_WANT}{_CHINESE_THING}"
)
_CODE = r"(?:http |error |错误|錯誤)*4(?:04|10)(?: error|错误|錯誤| gone)?"
_APOLOGY = r"(?:we're |we are )?sorry(?:,? but)?|(?:wh)?oops|error|很?抱歉|对不起|對不起|哎呀|出错[了啦]"
_OPENING = rf"(?:(?:{_CODE}|{_APOLOGY})\W*)*+"
# It must end a clause, or "Page not found errors explained" and "页面不存在怎么办" would pass.
_NOTICE = re.compile(rf"\W*{_OPENING}(?:{_ENGLISH}|{_CHINESE})(?: ?[^\w ?？]| ?$| {_CODE})")
_BARE_CODE = re.compile(rf"\W*{_CODE}\W*")
_ADVICE = re.compile(
    r"home|back\b|search|check|contact|try\b|link|address|url|moved|removed|deleted|sorry|apolog|typ|redirect"
    r"|looking for|found|©|rights|首[页頁]|返回|[检檢]查|[网網]址|地址|[联聯][系繫]|跳[转轉]|搜[索尋]"
    r"|刷新|[删刪]除|抱歉|不存在|不可用|[输輸]入|版[权權]"
)
_EXPLAINS = re.compile(
    r"status code|response code|error code|\bmeans\b|indicates|how to|how do|\bfix|returned when|\bapi\b"
    r"|状态码|狀態碼|错误码|錯誤碼|表示|是指|意味|如何|怎[么麼样樣]|解[决決]|\b(?:30[12]|40[13]|50[023])\b"
)
_SENTENCE = re.compile(r"[^.!?。！？\n]++[.!?。！？](?![a-z0-9])")
_ERROR_WORDS = re.compile(r"(?<!\d)4(?:04|10)(?!\d)|not[-_]?found")
_ERROR_PAGE = re.compile(
    r"https?://[^/]+/(?:errors?/|error[-_]?)?(?:404|(?:page[-_]?)?not[-_]?found)(?:\.\w+|/)?(?:\?|$)"
)


def leads_to_error_page(url: str, target: str) -> bool:
    """Whether a redirect leads to where sites keep the page that they show in place of a missing one."""
    return _ERROR_PAGE.match(target.lower()) is not None and not _ERROR_WORDS.search(
        url.split("/", 3)[3].lower()
    )


def says_not_found(page: Parsed, url: str) -> bool:
    if len(page.text) > 20 * _MOST_BYTES:
        return False
    linked = {text for _, text in page.anchors}
    text = "\n".join(line for line in page.text.splitlines() if line not in linked)
    in_links = sum(len(words.encode()) for words in linked if words in text) if len(text) > 200 else 0
    if len(text.encode()) - in_links > _MOST_BYTES:
        return False
    path = "/" + url.split("/", 3)[3]
    said = whole = f"{page.title}\n{text}".lower().replace("’", "'")
    own = [spelling.lower() for spelling in (url, unquote(url), path, unquote(path)) if len(path) > 1]
    for spelling in own:
        said = said.replace(" " + spelling, "").replace(spelling, "")
    echoes = said != whole and any(re.search(rf"(?a)(?<!\w){re.escape(s)}(?![\w/-])", whole) for s in own)
    title, *lines = said.split("\n")
    is_about_errors = _ERROR_WORDS.search(path.lower()) and not _ERROR_PAGE.match(url.lower())
    if _EXPLAINS.search(said) or (is_about_errors and not echoes):
        return False
    if not any(map(_NOTICE.match, (title, *lines[:_OPENING_LINES]))) and not (
        _BARE_CODE.fullmatch(title) and not _ERROR_WORDS.search(path)
    ):
        return False
    # Besides the notice, such a page only advises where to go, unless it also names the missing address.
    return echoes or all(
        len(sentence.encode()) <= _SENTENCE_BYTES or _ADVICE.search(sentence) or _NOTICE.match(sentence)
        for sentence in _SENTENCE.findall("\n".join(lines))
    )
