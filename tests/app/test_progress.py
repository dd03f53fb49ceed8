import os
import subprocess
import sys

import pytest

JOB = """
import time
from pagekin.cli.output import progress
with progress("Embedding") as report:
    time.sleep(0.3)
    report(1, 4)
    print("a result")
"""


def test_a_terminal_gets_a_bar_and_results_still_go_to_standard_output():
    terminal, its_end = pytest.importorskip("pty").openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    output = subprocess.check_output([sys.executable, "-c", JOB], stderr=its_end, env=environment)
    shown = os.read(terminal, 65536).decode()
    os.close(terminal), os.close(its_end)
    assert output == b"a result\n"
    assert "━" in shown and "Embedding: 1 of 4 pages" in shown
