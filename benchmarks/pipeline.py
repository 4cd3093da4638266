"""Times a training step of two stages and eight microbatches, on one core and on two.

Each stage has one device with one thread. A schedule of this size can be at most 16/9 times as fast
on two cores. The exit status is 1 if it is under 1.6 times as fast.

The speed of a shared machine drifts within seconds, so the processes take turns at single steps.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

LAYERS_PER_STAGE, WIDTH, HIDDEN, MICROBATCH, MICROBATCHES = 6, 256, 512, 256, 8
TURNS = 25
LEAST_RATIO = 1.6


def make_step(kind: str) -> Callable[[], Any]:
    import jax
    import jax.numpy as jnp
    import numpy as np

    import meshwright

    rng = np.random.default_rng(0)

    def draw(device: Any, *shape: int) -> Any:
        return jax.device_put(rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32), device)

    def stage(layers: Any, x: Any) -> Any:
        for up, down in layers:
            x += jnp.tanh(x @ up) @ down
        return x

    def loss(y: Any, targets: Any) -> Any:
        return jnp.mean((y - targets) ** 2)

    devices = jax.devices()[:1] * 2 if kind == "plain" else jax.devices()
    weights = [
        [(draw(each, WIDTH, HIDDEN), draw(each, HIDDEN, WIDTH)) for _ in range(LAYERS_PER_STAGE)]
        for each in devices
    ]
    inputs, targets = (draw(each, MICROBATCH * MICROBATCHES, WIDTH) for each in devices)
    step: Callable[..., Any] = (
        jax.jit(jax.value_and_grad(lambda w, x, y: loss(stage(w[1], stage(w[0], x)), y)))
        if kind == "plain"
        else meshwright.pipeline(
            [stage, stage], devices, loss, microbatches=MICROBATCHES, schedule=kind
        )
    )
    return lambda: jax.block_until_ready(step(weights, inputs, targets))


def serve(kind: str, cores: int) -> None:
    """Times a step for each line that it reads."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    step = make_step(kind)
    step()
    for _ in sys.stdin:
        start = time.perf_counter()
        step()
        print(time.perf_counter() - start, flush=True)


def start_server(kind: str, cores: int) -> subprocess.Popen[str]:
    settings = {"JAX_PLATFORMS": "meshwright", "MESHWRIGHT_DEVICES": "2", "MESHWRIGHT_THREADS": "2"}
    command = [sys.executable, __file__, kind, str(cores)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, env=os.environ | settings, stdin=pipe, stdout=pipe, text=True)


def milliseconds(server: subprocess.Popen[str]) -> float:
    assert server.stdin
    assert server.stdout
    print(file=server.stdin, flush=True)
    return 1000 * float(server.stdout.readline())


def main() -> int:
    if len(sys.argv) == 3:
        serve(sys.argv[1], int(sys.argv[2]))
        return 0
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("this benchmark needs two cores")
    print("| Schedule | Median ms, one core | Two cores | Ratio |\n|---|---:|---:|---:|")
    ratios = []
    for schedule in ("1f1b", "gpipe"):
        with start_server(schedule, 1) as on_one, start_server(schedule, 2) as on_two:
            turns = [(milliseconds(on_one), milliseconds(on_two)) for _ in range(TURNS)]
        one, two = (statistics.median(times) for times in zip(*turns, strict=True))
        ratios.append(one / two)
        print(f"| {schedule} | {one:.0f} | {two:.0f} | {one / two:.2f} |")
    return int(min(ratios) < LEAST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
