# ruff: noqa: F401, F811
import json
import signal
import subprocess
import sys
import threading

from support.sites import Reply, page, redirect, serve, tree

COMMAND = [sys.executable, "-m", "pagekin", "crawl"]


def run(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments), "--delay", "0"], capture_output=True, text=True)


def test_the_summary_counts_what_was_left_out(serve, tmp_path):
    site = serve(tree(7) | {"/4": Reply(status=404)})
    first = run(tmp_path / "c", site.url, "--max-pages", 1)
    assert first.returncode == 0 and "1 added" in first.stdout and "the same command goes on" in first.stdout
    second = run(tmp_path / "c", site.url, "--exclude", "/7$", "--json")
    result = json.loads(second.stdout)
    assert second.returncode == 0 and "HTTP 404" in second.stderr
    assert (result["added"], result["skipped"], result["reasons"]) == (4, 2, {"not_found": 1, "excluded": 1})


def test_a_spreadsheet_of_urls_keeps_its_labels(serve, tmp_path):
    site = serve(tree(3) | {"/old": redirect("/3")})
    rows = tmp_path / "list.csv"
    rows.write_text(f"url,label\n{site.url}/,体育\n{site.url}/old,财经\n{site.url}/dead,财经\n", "utf-8")
    done = run(tmp_path / "c", "--from", rows, "--json")
    assert done.returncode == 1 and "/dead" in done.stderr
    assert json.loads(done.stdout)["categories"] == {"体育": 1, "财经": 1}


def test_a_wrong_address_makes_no_collection(tmp_path):
    done = run(tmp_path / "c", "example.test")
    assert done.returncode == 2 and "https://" in done.stderr and not (tmp_path / "c").exists()


def test_ctrl_c_ends_quietly(serve, tmp_path):
    asked = threading.Event()
    site = serve(tree(99) | {"/2": lambda request: asked.set() or page("two", "/4")})
    command = [*COMMAND, str(tmp_path / "c"), site.url, "--delay", "0.2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        messages = process.communicate(timeout=60)[1]
    assert process.returncode and messages.strip() == "Stopped. The same command resumes the crawl."
