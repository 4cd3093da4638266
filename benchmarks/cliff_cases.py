"""The ops, shapes and types that cliffs.py sweeps."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Shape = tuple[int, ...]
Function = Callable[..., Any]

TYPES: dict[str, Any] = {
    "f32": np.float32,
    "i8": np.int8,
    "f64": np.float64,
    "bool": np.bool_,
    "bf16": jnp.bfloat16,
    "i32": np.int32,
}
NUMBERS = ("f32", "i8", "f64", "bf16", "i32")
FLOATS = ("f32", "f64", "bf16")
WIDE_FLOATS = ("f32", "f64")

TINY = (3, 2, 5)
# Large, odd, and skinny in each direction.
ARRAYS = ((64, 128, 128), (61, 67, 71), (30000, 3, 2), (2, 3, 30000), (3, 30000, 2))
# Batch, rows, summed and columns.
PRODUCTS = (
    *((1, 256, 256, 256), (1, 127, 131, 67), (1, 1, 1024, 1024), (1, 1024, 1024, 1)),
    *((1, 20000, 8, 8), (1, 5, 20000, 7), (4000, 3, 3, 3), (500, 12, 12, 12)),
)
# Batch and order.
SYSTEMS = ((1, 200), (4000, 2), (4000, 3), (1000, 6), (200, 13), (20, 48))
# The rows and columns of a buffer that a loop carries, which has a trip for each row.
BUFFERS = ((2000, 1), (1000, 7), (300, 256))
TRIPS = 200


class Inputs:
    def __init__(self, element: str) -> None:
        self.rng = np.random.default_rng(0)
        self.dtype = np.dtype(TYPES[element])

    def array(self, *shape: int) -> np.ndarray:
        if self.dtype.kind in "bi":
            return self.below(2 if self.dtype.kind == "b" else 100, *shape).astype(self.dtype)
        return self.rng.random(shape, np.float32).astype(self.dtype)

    def below(self, limit: int, *shape: int) -> np.ndarray:
        return self.rng.integers(0, limit, shape, np.int32)

    def positive_definite(self, batch: int, order: int) -> np.ndarray:
        root = self.array(batch, order, order)
        return (root @ root.mT / order + np.eye(order)).astype(self.dtype)


@dataclass(frozen=True)
class Op:
    name: str
    function: Function
    """Takes `jax.numpy` or `numpy`, and then the arguments."""
    arguments: Callable[..., tuple[np.ndarray, ...]]
    """Takes `Inputs` and the sizes of a shape."""
    shapes: tuple[Shape, ...] = ARRAYS
    types: tuple[str, ...] = tuple(TYPES)
    in_numpy: bool = True
    work: Callable[[Shape], int] = math.prod
    tiny: Shape | None = TINY
    """The shape at which it is also repeated inside a loop."""


@dataclass(frozen=True)
class Case:
    op: Op
    element: str
    shape: Shape
    looped: bool = False

    @property
    def name(self) -> str:
        sizes = "x".join(map(str, self.shape))
        return f"{self.op.name}/{self.element}/{sizes}{'/looped' * self.looped}"

    def arguments(self) -> tuple[np.ndarray, ...]:
        inputs = Inputs(self.element)
        if not self.looped:
            return self.op.arguments(inputs, *self.shape)
        trips = [self.op.arguments(inputs, *self.shape) for _ in range(TRIPS)]
        return tuple(np.stack(column) for column in zip(*trips, strict=True))

    def in_jax(self, *arguments: jax.Array) -> Any:
        if self.looped:
            return lax.map(lambda row: self.op.function(jnp, *row), arguments)
        return self.op.function(jnp, *arguments)

    @property
    def work(self) -> int:
        return self.op.work(self.shape)

    def shrunk(self, factor: int) -> "Case":
        """The same with its longest dimension `factor` times shorter."""
        shape = list(self.shape)
        shape[np.argmax(shape)] //= factor
        return Case(self.op, self.element, tuple(shape))


def one(inputs: Inputs, *shape: int) -> tuple[np.ndarray, ...]:
    return (inputs.array(*shape),)


def two(inputs: Inputs, *shape: int) -> tuple[np.ndarray, ...]:
    return inputs.array(*shape), inputs.array(*shape)


def elementwise() -> Iterator[Op]:
    yield Op("add", lambda xp, x, y: x + y, two)
    yield Op("select", lambda xp, x, y: xp.where(x > y, x, y[:1]), two)
    yield Op("divide", lambda xp, x, y: x // (y + 1), two, types=("i8", "i32"))
    yield Op("convert", lambda xp, x: x.astype(np.float16), one)
    yield Op("exp", lambda xp, x: xp.exp(x), one, types=FLOATS)
    yield Op("power", lambda xp, x, y: x**y, two, types=FLOATS)


def along(axis: int) -> Iterator[Op]:
    def op(name: str, function: Function, arguments: Function = one, **options: Any) -> Op:
        return Op(f"{name}_{axis}", function, arguments, **options)

    def cut(x: Any, *bounds: int | None) -> Any:
        return x[(slice(None),) * axis + (slice(*bounds),)]

    def with_positions(inputs: Inputs, *shape: int) -> tuple[np.ndarray, ...]:
        return inputs.array(*shape), inputs.below(shape[axis], shape[axis])

    def with_all_positions(inputs: Inputs, *shape: int) -> tuple[np.ndarray, ...]:
        return inputs.array(*shape), inputs.below(shape[axis], *shape)

    def add_at(xp: Any, x: jax.Array, positions: jax.Array) -> jax.Array:
        return x.at[(slice(None),) * axis + (positions,)].add(x)

    def pool(xp: Any, x: jax.Array) -> jax.Array:
        window = [3 if d == axis else 1 for d in range(3)]
        return lax.reduce_window(x, np.array(0, x.dtype), lax.max, window, window, "SAME")

    margins = [(1, 2) if d == axis else (0, 0) for d in range(3)]
    yield op("broadcast", lambda xp, x, y: x * cut(y, 1), two)
    yield op("sum", lambda xp, x: x.sum(axis, dtype=np.int32 if x.dtype == bool else x.dtype))
    yield op("max", lambda xp, x: x.max(axis))
    yield op("argmax", lambda xp, x: x.argmax(axis))
    yield op("cumsum", lambda xp, x: x.cumsum(axis, dtype=x.dtype), types=("f32", "i8", "f64"))
    yield op("softmax", lambda xp, x: jax.nn.softmax(x, axis), types=FLOATS, in_numpy=False)
    yield op("sort", lambda xp, x: xp.sort(x, axis, stable=True))
    yield op("pool", pool, types=NUMBERS, in_numpy=False)
    yield op("concatenate", lambda xp, x, y: xp.concatenate([x, y, x], axis), two)
    yield op("stack", lambda xp, x, y: xp.stack([x, y], axis + 1), two)
    yield op("pad", lambda xp, x: xp.pad(x, margins))
    yield op("reverse", lambda xp, x: xp.flip(x, axis).copy())
    yield op("roll", lambda xp, x: xp.roll(x, 1, axis))
    yield op("repeat", lambda xp, x: xp.repeat(x, 3, axis))
    yield op("stride", lambda xp, x: cut(x, 0, None, 2).copy())
    yield op("take", lambda xp, x, at: xp.take(x, at, axis), with_positions)
    yield op("take_along", lambda xp, x, at: xp.take_along_axis(x, at, axis), with_all_positions)
    yield op("add_at", add_at, with_positions, types=("f32", "i8", "f64", "i32"), in_numpy=False)


def whole_arrays() -> Iterator[Op]:
    def transpose(order: Shape) -> Op:
        name = "transpose_" + "".join(map(str, order))
        return Op(name, lambda xp, x: x.transpose(order).copy(), one)

    def flat(inputs: Inputs, size: int, table: int) -> tuple[np.ndarray, ...]:
        return inputs.array(table), inputs.below(table, size), inputs.array(size)

    def put(xp: Any, table: jax.Array, at: jax.Array, values: jax.Array) -> jax.Array:
        # Updates of one place are equal, so their order does not matter.
        return table.at[at].set(at.astype(table.dtype))

    yield from map(transpose, ((0, 2, 1), (1, 0, 2), (2, 1, 0), (2, 0, 1)))
    yield Op("max_all", lambda xp, x: x.max(), one)
    yield Op("max_outer", lambda xp, x: x.max((0, 2)), one)
    yield Op("top_k", lambda xp, x: lax.top_k(x, 2)[0], one, types=NUMBERS, in_numpy=False)
    tables: dict[str, Any] = {"shapes": ((200000, 100), (200000, 200000)), "tiny": (5, 7)}
    yield Op("gather", lambda xp, table, at, _: table[at], flat, **tables)
    yield Op("scatter", put, flat, in_numpy=False, **tables)
    yield Op(
        "scatter_add",
        lambda xp, table, at, values: table.at[at].add(values),
        flat,
        types=("f32", "i8", "f64", "i32"),
        in_numpy=False,
        **tables,
    )


def linear_algebra() -> Iterator[Op]:
    def factors(inputs: Inputs, batch: int, m: int, k: int, n: int) -> tuple[np.ndarray, ...]:
        return inputs.array(batch, m, k), inputs.array(batch, k, n)

    def transposed(inputs: Inputs, batch: int, m: int, k: int, n: int) -> tuple[np.ndarray, ...]:
        return inputs.array(batch, m, k), inputs.array(batch, n, k)

    def widening(xp: Any, x: jax.Array, y: jax.Array) -> jax.Array:
        return jnp.matmul(x, y, preferred_element_type=np.int32)

    def system(inputs: Inputs, batch: int, order: int) -> tuple[np.ndarray, ...]:
        return inputs.positive_definite(batch, order), inputs.array(batch, order, 1)

    def substitute(xp: Any, a: jax.Array, b: jax.Array) -> jax.Array:
        return lax.linalg.triangular_solve(a, b, left_side=True, lower=True)

    products: dict[str, Any] = {"shapes": PRODUCTS, "tiny": (1, 4, 5, 3)}
    yield Op("matmul", lambda xp, x, y: x @ y, factors, types=NUMBERS, **products)
    yield Op("matmul_nt", lambda xp, x, y: x @ y.mT, transposed, types=NUMBERS, **products)
    yield Op("matmul_widening", widening, factors, types=("i8",), in_numpy=False, **products)
    systems: dict[str, Any] = {"shapes": SYSTEMS, "types": WIDE_FLOATS, "tiny": (1, 4)}
    systems["work"] = lambda shape: shape[0] * shape[1] ** 3
    yield Op("cholesky", lambda xp, a, _: xp.linalg.cholesky(a), system, **systems)
    yield Op("triangular_solve", substitute, system, in_numpy=False, **systems)
    yield Op("solve", lambda xp, a, b: xp.linalg.solve(a, b), system, **systems)
    yield Op("inverse", lambda xp, a, _: xp.linalg.inv(a), system, **systems)


def carried_buffers() -> Iterator[Op]:
    """Loops whose trips each touch a row or two, so that a copy of the buffer is quadratic."""

    def loop(step: Function) -> Op:
        def run(xp: Any, x: jax.Array) -> jax.Array:
            return lax.fori_loop(1, len(x), step, x)

        return Op(f"loop_{step.__name__}", run, one, BUFFERS, NUMBERS, in_numpy=False, tiny=None)

    def update(i: jax.Array, x: jax.Array) -> jax.Array:
        return x.at[i].set(jnp.maximum(x[i - 1], x[i]))

    def swap(i: jax.Array, x: jax.Array) -> jax.Array:
        return x.at[i].set(x[i // 2]).at[i // 2].set(x[i])

    def scatter(i: jax.Array, x: jax.Array) -> jax.Array:
        return x.at[jnp.stack([i, i // 2])].max(x[i - 1])

    def branch(i: jax.Array, x: jax.Array) -> jax.Array:
        return lax.cond(x[i, 0] > x[0, 0], lambda: update(i, x), lambda: x)

    def where(i: jax.Array, x: jax.Array) -> jax.Array:
        return jnp.where(x[i, 0] > x[0, 0], update(i, x), x)

    def nested(i: jax.Array, x: jax.Array) -> jax.Array:
        return lax.fori_loop(i - 1, i + 1, update, x)

    def stacked(xp: Any, x: jax.Array) -> jax.Array:
        return lax.scan(lambda top, row: (jnp.maximum(top, row), top), x[0], x)[1]

    def gradient(xp: Any, x: jax.Array) -> jax.Array:
        def total(x: jax.Array) -> jax.Array:
            return lax.fori_loop(0, len(x), lambda i, s: s / 2 + x[i] ** 2, x[0]).sum()

        return jax.grad(total)(x)

    yield from map(loop, (update, swap, scatter, branch, where, nested))
    yield Op("loop_stacked", stacked, one, BUFFERS, in_numpy=False, tiny=None)
    yield Op("loop_gradient", gradient, one, BUFFERS, WIDE_FLOATS, in_numpy=False, tiny=None)


def cases(every_type: bool) -> Iterator[Case]:
    """Each op at each of its shapes, with every type or else with the types in rotation."""
    ops = itertools.chain(
        elementwise(), *map(along, range(3)), whole_arrays(), linear_algebra(), carried_buffers()
    )
    for number, op in enumerate(ops):
        places = [(shape, False) for shape in op.shapes] + ([(op.tiny, True)] if op.tiny else [])
        for turn, (shape, looped) in enumerate(places, number):
            for element in op.types if every_type else [op.types[turn % len(op.types)]]:
                yield Case(op, element, shape, looped)
