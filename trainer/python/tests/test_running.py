"""Progress, Ctrl-C, threads and notebooks."""

import html
import io
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pocketrec
import pytest
from conftest import QUICK, quick_bytes

ENDLESS = {**QUICK, "epochs": 100_000}


@pytest.fixture(autouse=True)
def ctrl_c_is_not_ignored():
    """A shell starts a background job with it ignored, and children inherit that."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_notes_go_to_stderr_with_keywords_unless_quiet(log, capsys):
    quick_bytes(log)
    out, said = capsys.readouterr()
    assert not out and "3,600 rows" in said and "like_from=" in said and "\r" not in said
    quick_bytes(log, quiet=True)
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_a_bar_that_is_then_wiped(log, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    quick_bytes(log)
    assert re.search(r"cdae \[#* *\] epoch \d/3[^\r]*\r +\r", terminal.getvalue())


def busy_threads_end():
    """Whether this process soon stops using the CPU."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.002:
            return True
    return False


def test_ctrl_c_stops_training_while_other_threads_run(log):
    has_started, heard = threading.Event(), []

    def interrupt():
        # This thread runs only if training has let go of the GIL.
        has_started.wait()
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    def progress(progress):
        heard.append(progress)
        has_started.set()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        pocketrec.train(log, progress=progress, **ENDLESS)
    assert heard[0].model == "cdae" and heard[-1].done < heard[-1].epochs == 100_000
    assert busy_threads_end()


def test_an_exception_from_progress_stops_training(log):
    with pytest.raises(ZeroDivisionError):
        pocketrec.train(log, progress=lambda _: 1 / 0, **ENDLESS)
    assert busy_threads_end()


@pytest.mark.usefixtures("saved")
def test_ctrl_c_ends_the_command():
    words = ["train", "log.csv", "-o", "m", "--model", "cdae", "--epochs", "100000"]
    with subprocess.Popen(
        [sys.executable, "-m", "pocketrec", *words],
        stderr=subprocess.PIPE,
    ) as child:
        child.stderr.readline()
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == -signal.SIGINT


@pytest.mark.usefixtures("saved")
def test_a_forked_process_can_train():
    expected = quick_bytes("log.csv")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(quick_bytes, ["log.csv"]).get(60) == expected


def test_a_notebook_shows_the_report_and_titles_stay_text(model):
    model.report.save("report.html")
    page = Path("report.html").read_text()
    assert "&lt;b&gt;Book" in page and "<b>Book" not in page
    shown = re.fullmatch(r'<iframe sandbox [^<>]*srcdoc="([^"<>]*)"></iframe>', model._repr_html_())
    assert html.unescape(shown[1]) == page
