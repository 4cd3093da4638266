"""The programs that come with the project."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


def run_python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True, timeout=600)


def test_the_demo_learns_and_agrees_with_xla():
    output = run_python("-m", "meshwright.demo", "--seconds", "1")
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", output)]
    differences = [float(value) for value in re.findall(r"difference in results: (\S+)", output)]
    assert losses[-1] < losses[0]
    assert len(differences) == 3
    assert all(difference < 1e-2 for difference in differences)
    assert "all-reduce" in output
    assert "on 1024 devices" in output


@pytest.mark.parametrize("name", ["edit_distance", "ring_matmul"])
def test_the_benchmark_runner_prints_a_row(name):
    output = run_python(ROOT / "benchmarks/run.py", "--only", name, "--rounds", "1")
    assert re.search(rf"^\| {name} +(\| +[\d.]+x? ){{8}}\|$", output, re.MULTILINE)


def test_the_cliff_sweep_reports_what_it_flags():
    command = [
        sys.executable,
        ROOT / "benchmarks/cliffs.py",
        "--only",
        "roll_1/bf16,loop_where/i8",
        "--verbose",
    ]
    run = subprocess.run(command, capture_output=True, text=True, timeout=600)
    _, *rows, summary = run.stdout.splitlines()
    flagged = sum("time" in row for row in rows)
    assert summary == f"{flagged} of {len(rows)} cases flagged"
    assert {row.split("/")[0] for row in rows} == {"roll_1", "loop_where"}
    assert run.returncode == (flagged > 0)


def test_gpt2_with_a_cache_matches_xla_without_one():
    spec = importlib.util.spec_from_file_location("gpt2", ROOT / "examples/gpt2.py")
    gpt2 = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(gpt2)
    config = gpt2.Config(n_layer=1, n_head=2, n_embd=16, n_positions=20, layer_norm_epsilon=1e-5)
    shapes = {"ln_f": (16,), "h.0.ln_1": (16,), "h.0.ln_2": (16,), "wte": (99, 16), "wpe": (20, 16)}
    shapes |= {"h.0.attn.c_attn": (16, 48), "h.0.attn.c_proj": (16, 16)}
    shapes |= {"h.0.mlp.c_fc": (16, 64), "h.0.mlp.c_proj": (64, 16)}
    rng, weights = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = rng.standard_normal(shape, np.float32)
        weights[f"{name}.bias"] = rng.standard_normal(shape[-1], np.float32) / 10

    prompt = [5, 17, 42]
    tokens = list(gpt2.generate(config, weights, prompt, 12))
    assert len(set(tokens)) > 2
    with jax.default_device(jax.devices("cpu")[0]):
        assert list(gpt2.generate(config, weights, prompt + tokens[:8], 4)) == tokens[8:]
