"""BLAS must keep to one thread wherever a task runs, or results would depend on the cores."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
import scipy.linalg  # noqa: F401  (it loads a BLAS of its own)
from threadpoolctl import ThreadpoolController, threadpool_limits

from psorbf.workers import working


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS lists no loaded libraries")
def test_every_openblas_that_is_loaded_is_held_to_one_thread():
    files = {Path(each.path).name.lower() for each in psutil.Process().memory_maps()}
    with threadpool_limits(2, "blas"), working(2):
        found = ThreadpoolController().select(user_api="blas").info()
    assert {each["num_threads"] for each in found} == {1}
    controlled = {Path(each["filepath"]).name.lower() for each in found}
    assert {name for name in files if "openblas" in name} <= controlled


def test_each_thread_sets_the_limit_for_itself_as_mkl_needs(monkeypatch):
    limited, limit = set(), ThreadpoolController.limit

    def noting_the_thread(self, **options):
        limited.add(threading.get_ident())
        return limit(self, **options)

    monkeypatch.setattr(ThreadpoolController, "limit", noting_the_thread)
    with working(2) as workers:
        used = set(workers.map(lambda _: threading.get_ident(), range(4)))
    assert threading.get_ident() not in used
    assert used <= limited


def test_the_program_limits_blas_before_it_loads_numpy():
    names = ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]
    code = (
        "import os, sys, psorbf.__main__ as program\n"
        "def report(event, details):\n"
        "    if event == 'import' and details[0] == 'numpy':\n"
        f"        print(*map(os.getenv, {names}), flush=True); os._exit(0)\n"
        "sys.addaudithook(report); program.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "inspect", "example:wine"],
        env=os.environ | dict.fromkeys(names, "8"),
        capture_output=True,
    )
    assert done.stdout.split() == [b"1"] * 3
