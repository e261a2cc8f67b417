"""Where compiled kernels are kept, on a package of two kernels and a copy of jit.py."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from clauselens import jit

CALLEE = "from small.jit import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = """
from small.callee import inner
from small.jit import kernel
@kernel
def outer():
    return inner()
"""
ASK = "from small.caller import outer; print(outer(), len(outer.stats.cache_hits))"


def answer_and_hits(folder, value, cache):
    package = folder / "small"
    package.mkdir(parents=True, exist_ok=True)
    shutil.copy(jit.__file__, package)
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(value))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    printed = subprocess.check_output([sys.executable, "-B", "-c", ASK], cwd=folder, env=environment)
    return [int(word) for word in printed.split()]


def test_equal_sources_share_a_cache_and_an_edited_callee_is_compiled_again(tmp_path):
    cache = tmp_path / "cache"
    assert answer_and_hits(tmp_path / "one", 1, cache) == [1, 0]
    assert answer_and_hits(tmp_path / "other", 1, cache) == [1, 1]
    for index in cache.rglob("*.nbi"):
        index.write_bytes(b"")
    assert answer_and_hits(tmp_path / "one", 1, cache) == [1, 0]
    assert answer_and_hits(tmp_path / "one", 2, cache) == [2, 0]


def test_kernels_work_where_no_folder_can_be_made(tmp_path):
    (tmp_path / "file").touch()
    assert answer_and_hits(tmp_path, 1, tmp_path / "file" / "cache") == [1, 0]


def test_of_two_processes_that_need_a_kernel_one_compiles_it(tmp_path):
    folders = [tmp_path / "one", tmp_path / "other"]
    with ThreadPoolExecutor() as threads:
        answers = threads.map(lambda folder: answer_and_hits(folder, 1, tmp_path / "cache"), folders)
    assert sorted(answers) == [[1, 0], [1, 1]]
