"""Small collections on three topics, and a server to put them on."""

import random
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from pagekin import Collection
from pagekin.web.server import Server

TOPICS = {
    "sport/football": "足球 球队 比赛 进球 教练 联赛 前锋 门将 球迷 主场 点球 射门 裁判 后卫",
    "food": "米饭 厨房 食材 味道 酱油 蔬菜 火锅 面条 餐厅 厨师 豆腐 辣椒 饺子 烹饪",
    "space": "rocket orbit launch satellite moon engine probe planet crew station comet lander solar fuel",
}


def pages(each, labelled=0, start=0):
    """`each` pages a topic, of which the first `labelled` have its label. An id is `TOPIC-N`."""
    chance, made = random.Random(start), []
    for number in range(start, start + each):
        for topic, words in TOPICS.items():
            text = " ".join(chance.choices(words.split(), k=30))
            page = {"id": f"{topic}-{number}", "url": f"http://site{number % 2}.example/{len(made)}-{start}"}
            labels = [topic] if number < labelled else []
            made.append(page | {"title": f"{words.split()[0]} {number}", "text": text, "labels": labels})
    return made


def unlabelled(path, each=8):
    collection = Collection(path)
    collection.add(pages(each), jobs=1)
    return collection


def trained(path):
    """Twelve pages a topic: eight labelled and four predicted."""
    collection = Collection(path)
    collection.add(pages(12, labelled=8), jobs=1)
    collection.train()
    collection.reclassify()
    return collection


@contextmanager
def served(collection, **options):
    server = Server(collection, port=0, **options)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@contextmanager
def static_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
