"""A hit leaves the entry's file in place, while a miss writes a new one."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from command import meshwright, refusal, write_program


def scaling(factor):
    return write_program(
        f"""func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {{
          %c = stablehlo.constant dense<{factor}.0> : tensor<3xf32>
          %y = stablehlo.multiply %x, %c : tensor<3xf32>
          return %y : tensor<3xf32>
        }}""",
        f"times{factor}.mlir",
    )


def check_run(factor, *flags, output="y.npy"):
    meshwright("run", f"times{factor}.mlir", "x.npy", "-o", output, "--cache-dir", "cache", *flags)
    assert np.load(output).tolist() == [0, factor, 2 * factor]


def entries():
    return {path: path.stat().st_ino for path in Path("cache").glob("*.mwcache")}


@pytest.fixture(autouse=True)
def _programs(_in_empty_folder):
    np.save("x.npy", np.arange(3, dtype=np.float32))
    for factor in range(2, 6):
        scaling(factor)


def test_a_program_is_compiled_once_for_each_source_and_settings():
    check_run(2)
    first = entries()
    check_run(2)
    assert entries() == first
    check_run(3)
    check_run(2, "--threads", "3")
    assert len(entries()) == 3


def test_a_damaged_entry_is_replaced():
    check_run(2)
    (entry,) = entries()
    intact = entry.read_bytes()
    check_run(3)
    (other,) = entries().keys() - {entry}
    flipped = bytearray(intact)
    flipped[random.Random(0).randrange(len(intact) // 2, len(intact))] ^= 1
    for damaged in (b"", intact[:20], intact[:-1], intact + b"x", flipped, other.read_bytes()):
        entry.write_bytes(damaged)
        check_run(2)
        assert entry.read_bytes() == intact


def test_the_entry_that_was_used_longest_ago_goes_first():
    check_run(2)
    (used,) = entries()
    check_run(3)
    (unused,) = entries().keys() - {used}
    os.utime(used, (1, 1))
    os.utime(unused, (2, 2))
    Path("cache/notes.txt").write_text("mine" * 10_000)
    check_run(2)
    check_run(4, "--cache-size", used.stat().st_size * 5 // 2)
    assert len(entries()) == 2
    assert used.exists()
    assert Path("cache/notes.txt").exists()


def test_processes_may_write_and_evict_at_once():
    def work(number):
        check_run(2 + number % 4, "--cache-size", "4KiB", output=f"y{number}.npy")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(32)))
    assert 0 < sum(path.stat().st_size for path in Path("cache").iterdir()) <= 4096


def test_a_file_is_no_cache_folder():
    assert "must be a folder" in refusal("run", "times2.mlir", "--cache-dir", "x.npy")
