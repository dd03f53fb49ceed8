"""Function words, left out of the word fields. Phrases still find them."""

ENGLISH = """
a about after all also am an and any are as at be because been before being both but by can could d did do
does each for from had has have he her here him his how i if in into is it its just ll m me more most my no
nor not of on only or other our over re s she should so some such t than that the their them then there these
they this those through to too ve very was we were what when where which while who whom why will with would
you your
"""

CHINESE = """
的 了 是 在 和 与 及 或 也 都 就 而 并 但 又 还 把 被 对 从 于 以 为 之 其 这 那 着 过 吗 呢 吧 啊
个 等 将 有 不 一个 这个 那个 这些 那些 这样 以及 或者 但是 而且 因为 所以 如果 就是 还是 已经 可以 没有
"""

BUILT_IN = frozenset((ENGLISH + CHINESE).split())
