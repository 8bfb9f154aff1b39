import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import cloudpickle
import pandas as pd
import psutil
import pytest

from tests.lexicons import build_lexicon, make_topic_rows
from wsd_core import shards
from wsd_core.align.combine import align
from wsd_core.errors import GlossflowError, InputError
from wsd_core.languages import language_of
from wsd_core.languages.language import Fit

pytestmark = pytest.mark.skipif(os.name != "posix", reason="worker processes require POSIX")
NUMBERS = pd.DataFrame({"number": range(40)}, index=range(100, 140))
SCRIPT_HEADER = """
import functools, os, time, pandas
from wsd_core import shards
shards.get_worker_count = lambda: 2
def map_numbers(function):
    rows = pandas.DataFrame({"number": range(20)})
    return shards.for_each_row(rows, function, {"value": "int64"}, rows_per_shard=1)["value"].tolist()
"""


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setattr(shards, "get_worker_count", lambda: 2)


def map_numbers(function, progress=lambda completed, total: None, rows_per_shard=2):
    return shards.for_each_row(NUMBERS, function, {"value": "Int32"}, progress, rows_per_shard=rows_per_shard)["value"]


def get_worker_pids(**options):
    return set(map_numbers(lambda _: (os.getpid(),), **options))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_workers_preserve_row_order_and_report_progress():
    reports = []
    halves = map_numbers(lambda number: (None if number % 2 else number // 2,), lambda *counts: reports.append(counts))
    assert halves.dropna().to_dict() == {100 + 2 * half: half for half in range(20)}
    assert reports == [(completed, 40) for completed in range(2, 41, 2)]
    assert os.getpid() not in get_worker_pids()


def test_workers_are_reused_and_ignore_sigint():
    get_worker_pids()
    child_pids = {child.pid for child in psutil.Process().children()}
    map_numbers(lambda _: (signal.raise_signal(signal.SIGINT),))
    assert get_worker_pids() <= child_pids
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_workers_start_with_sigint_blocked():
    is_blocked = map_numbers(lambda _: (int(signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, [])),))
    assert is_blocked.all()


def test_a_small_table_stays_in_one_process():
    assert get_worker_pids(rows_per_shard=10) == {os.getpid()}


def test_an_unpicklable_function_runs_in_the_calling_process():
    lock = threading.Lock()
    assert set(map_numbers(lambda _: (os.getpid() + lock.locked(),))) == {os.getpid()}


def test_a_custom_language_reaches_the_workers():
    base = language_of("de", "none")

    def match_form(word, lemma, pos):
        return Fit.SURE if word == f"{lemma}xyz" else base.grammar.fit(word, lemma, pos)

    language = replace(base, fold=str.casefold, grammar=replace(base.grammar, fit=match_form))
    assert align("Haus", "ein Hausxyz", language).accepted  # Fills the language's caches, which cannot be pickled.
    pids = map_numbers(lambda _: (os.getpid() if align("Haus", "ein Hausxyz", language).accepted else None,))
    assert pids.notna().all()
    assert os.getpid() not in set(pids)


@pytest.mark.parametrize("code", ["ar", "en", "de"])
def test_a_built_in_language_can_be_pickled(code):
    language = language_of(code)
    expected = language.tokenise("Straße كِتَاب")
    assert pickle.loads(cloudpickle.dumps(language)).tokenise("Straße كِتَاب") == expected


def test_rows_do_not_depend_on_the_worker_count(monkeypatch):
    monkeypatch.setattr(shards, "_MAX_SHARD_BYTES", 300)
    datasets = []
    for worker_count in (1, 2):
        monkeypatch.setattr(shards, "get_worker_count", lambda count=worker_count: count)
        datasets.append(build_lexicon([*make_topic_rows(), ("barat", "a lost sense", "no such word here")]))
    for expected, actual in zip(*datasets, strict=True):
        pd.testing.assert_frame_equal(expected, actual)


def test_a_worker_exception_or_crash_reaches_the_caller():
    def raise_error(number):
        raise InputError(f"Not {number}.")

    with pytest.raises(InputError, match="Not 0"):
        map_numbers(raise_error)
    with pytest.raises(GlossflowError, match="lack of memory"):
        map_numbers(lambda _: os._exit(1))


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""{SCRIPT_HEADER}
print(os.getpid() in map_numbers(lambda _: (os.getpid(),)))
@functools.cache  # Pickled as a reference to __main__, which a worker cannot resolve.
def double(number):
    return (2 * number,)
print(sum(map_numbers(double)))
""")
    process = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (process.stdout.split(), process.stderr) == (["False", "380"], "")


def test_workers_exit_when_the_parent_is_killed():
    code = f"""{SCRIPT_HEADER}
def print_pid_and_sleep(_):
    os.write(1, b"%d " % os.getpid() + os.linesep.encode())
    time.sleep(60)
map_numbers(print_pid_and_sleep)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and (workers := list(filter(is_alive, workers))):
        time.sleep(0.02)
    assert workers == []
