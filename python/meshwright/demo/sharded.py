"""A training step on several devices, with the compiler's account of it."""

import os
import re
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding, PartitionSpec

import meshwright
from meshwright.demo.comparison import compare, start_compilers

AXES = ("data", "model")
# Only the arguments say how they lie on the mesh.
SPECS = (
    {
        "up": PartitionSpec(None, "model"),
        "down": PartitionSpec("model"),
        "classes": PartitionSpec(None, "model"),
    },
    PartitionSpec("data"),
    PartitionSpec("data"),
)

Weights = Mapping[str, jax.Array]


def loss(weights: Weights, x: jax.Array, labels: jax.Array) -> jax.Array:
    hidden = jax.nn.gelu(x @ weights["up"])
    x += hidden @ weights["down"]
    scores = jax.nn.log_softmax(x @ weights["classes"])
    return -jnp.take_along_axis(scores, labels[:, None], axis=1).mean()


def train_step(weights: Weights, x: jax.Array, labels: jax.Array) -> tuple[Weights, jax.Array]:
    value, gradient = jax.value_and_grad(loss)(weights, x, labels)
    return jax.tree.map(lambda w, g: w - 0.1 * g, weights, gradient), value


def arguments_on(mesh: Mesh | AbstractMesh, scale: int) -> Any:
    """Their shapes and shardings, with no data."""

    def array(spec: PartitionSpec, *shape: int, dtype: Any = np.float32) -> Any:
        sizes = [size * scale for size in shape]
        return jax.ShapeDtypeStruct(sizes, dtype, sharding=NamedSharding(mesh, spec))

    weights, x, labels = SPECS
    shapes = {"up": (256, 1024), "down": (1024, 256), "classes": (256, 8192)}
    return (
        {name: array(weights[name], *shape) for name, shape in shapes.items()},
        array(x, 256, 256),
        array(labels, 256, dtype=np.int32),
    )


def random_like(array: jax.ShapeDtypeStruct) -> np.ndarray:
    rng = np.random.default_rng(array.shape)
    if array.dtype == np.int32:
        return rng.integers(8192, size=array.shape, dtype=np.int32)
    return rng.normal(0, 0.1, array.shape).astype(np.float32)


def count_xla_collectives(mesh: Mesh) -> int:
    text = jax.jit(train_step).lower(*arguments_on(mesh, 1)).compile().as_text() or ""
    return len(re.findall(r" (all-\S+|reduce-scatter|collective-permute)\(", text))


def print_report(report: meshwright.Report, sections: int) -> None:
    for line in "\n\n".join(str(report).split("\n\n")[:sections]).splitlines():
        print(f"  {line}".rstrip())


def main() -> None:
    devices = 4 if len(os.sched_getaffinity(0)) >= 4 else 2
    meshwright.configure(devices=devices)
    jax.config.update("jax_num_cpu_devices", devices)
    start_compilers()

    def mesh_of(platform: str) -> Mesh:
        return Mesh(np.reshape(jax.devices(platform), (-1, 2)), AXES)

    def shardings_on(platform: str) -> Any:
        return jax.tree.map(lambda spec: NamedSharding(mesh_of(platform), spec), SPECS)

    print(f"\nTraining a classifier on {devices} devices. meshwright.explain says:\n")
    arguments = arguments_on(mesh_of("meshwright"), 1)
    data = jax.tree.map(random_like, arguments)
    comparison = compare("one sharded step", train_step, *data, place=shardings_on)
    print_report(meshwright.explain(train_step, *arguments), sections=3)
    print(comparison)
    print(f"  XLA uses {count_xla_collectives(mesh_of('cpu'))} collectives for the same step.")

    print("\n  It needs neither the devices nor the memory to explain a larger one:\n")
    huge = arguments_on(AbstractMesh((16, 64), AXES, (AxisType.Auto, AxisType.Auto)), 512)
    print_report(meshwright.explain(jax.jit(train_step, donate_argnums=0), *huge), sections=1)


if __name__ == "__main__":
    main()
