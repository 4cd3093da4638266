"""Putting computations and values on meshes. docs/meshes.md describes the rules.

JAX allows one list of devices in a `jit`, so placement travels in identity primitives that it does
not look into. Meshwright's compiler gets them as custom calls, and other platforms as nothing.
"""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ParamSpec, TypeVar

import jax
import numpy as np
from jax.extend import core
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import ad, batching, mlir
from jax.sharding import Mesh, NamedSharding, PartitionSpec, Sharding

from meshwright._jax_internals import PLATFORM

Arguments = ParamSpec("Arguments")
Tree = TypeVar("Tree")

_OPEN = PartitionSpec.UNCONSTRAINED


@dataclass(frozen=True)
class Place:
    """A mesh, and how an array lies on it. Without a `spec`, the compiler chooses."""

    mesh: Mesh
    spec: tuple[Any, ...] | None = None

    @classmethod
    def of(cls, where: Any) -> "Place":
        if isinstance(where, NamedSharding) and isinstance(where.mesh, Mesh):
            if where.spec.unreduced:
                raise ValueError(f"an unreduced array cannot be placed; sum it first: {where.spec}")
            return cls(where.mesh, tuple(where.spec.update(reduced=frozenset())))
        if (
            isinstance(where, Sharding)
            and not isinstance(where, NamedSharding)
            and where.num_devices == 1
        ):
            (where,) = where.device_set
        if isinstance(where, jax.Device):
            return cls(Mesh(np.array([where]), ("device",)), ())
        if isinstance(where, Mesh) and not where.empty:
            return cls(where)
        raise TypeError(
            f"expected a Mesh of devices, a NamedSharding on one, or a device; not {where!r}"
        )

    @classmethod
    def parse(cls, text: str, meshes: Sequence[Mesh]) -> "Place":
        """Reads what `text` gives, for one of `meshes` or for one of their devices."""
        grid, layout = text.split(";")
        alone = (cls.of(device).mesh for each in meshes for device in each.devices.flat)
        mesh = next(each for each in chain(meshes, alone) if cls(each).text(0) == grid)
        names = {_plain(name): name for name in mesh.axis_names}
        spec = [
            tuple(names[name] for name in axes.split(", ")) if axes else None
            for axes in re.findall(r"\{(.*?)\}", layout)
        ]
        while spec and spec[-1] is None:
            spec.pop()
        return cls(mesh, tuple(spec))

    def text(self, rank: int) -> str:
        """As the compiler reads it, for example `x=2,y=1|4,5;[{x}, {}]`."""
        axes = ",".join(f"{_plain(name)}={size}" for name, size in self.mesh.shape.items())
        grid = f"{axes}|{','.join(str(device.id) for device in self.mesh.devices.flat)}"
        if self.spec is None:
            return grid
        entries = (*self.spec, *[None] * (rank - len(self.spec)))
        return f"{grid};[{', '.join(_dimension_text(entry) for entry in entries)}]"

    def sharding(self) -> NamedSharding:
        entries = (None if entry is _OPEN else entry for entry in self.spec or ())
        return NamedSharding(self.mesh, PartitionSpec(*entries))

    def is_settled(self) -> bool:
        return self.spec is not None and _OPEN not in self.spec

    def check_fits(self, shape: tuple[int, ...]) -> None:
        if self.spec is not None and len(self.spec) > len(shape):
            raise ValueError(
                f"{PartitionSpec(*self.spec)} has {len(self.spec)} dimensions, "
                f"but the array has the shape {shape}"
            )


def _plain(axis_name: Any) -> str:
    return re.sub(r"\W", "_", str(axis_name))


def _dimension_text(entry: Any) -> str:
    if entry is _OPEN:
        return "{?}"
    names = entry if isinstance(entry, tuple) else () if entry is None else (entry,)
    return "{" + ", ".join(_plain(name) for name in names) + "}"


def on_mesh(mesh: Mesh, fn: Callable[Arguments, Tree]) -> Callable[Arguments, Tree]:
    """Returns `fn`, placed on `mesh`. So is its gradient.

    Its arguments must be on that mesh already or on none; `to_mesh` moves them.
    """
    place = Place(Place.of(mesh).mesh)
    if not callable(fn):
        raise TypeError(f"on_mesh takes a mesh and then a function, not {fn!r}")

    def mark_arrays(tree: Any) -> Any:
        return jax.tree.map(
            lambda leaf: mark(leaf, "on_mesh", place) if isinstance(leaf, jax.Array) else leaf, tree
        )

    @functools.wraps(fn)
    def placed(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Tree:
        marked_args, marked_kwargs = mark_arrays((args, kwargs))
        results: Tree = mark_arrays(fn(*marked_args, **marked_kwargs))
        return results

    return placed


def to_mesh(x: Tree, sharding: Any) -> Tree:
    """Moves the arrays of `x` to another mesh, or to another layout on their own.

    Args:
        x: An array, or a pytree of them.
        sharding: A `NamedSharding` or a device; or a `Mesh`, to let the compiler choose the layout.
            A pytree of these that is a prefix of `x` gives each part its own.
    """

    def move(where: Any, part: Any) -> Any:
        place = Place.of(where)
        return jax.tree.map(lambda leaf: mark(leaf, "to_mesh", place), part)

    if sharding is None:
        raise TypeError("to_mesh needs a sharding, a mesh or a device, not None")
    moved: Tree = jax.tree.map(move, sharding, x)
    return moved


def mark(x: Any, role: str, place: Place | None, note: str = "") -> Any:
    """`x` itself, through the custom call `meshwright.<role>`."""
    if place:
        place.check_fits(np.shape(x))
    return _mark.bind(x, role=role, place=place, note=note)


def meshes_in(jaxpr: core.Jaxpr) -> Iterator[Mesh]:
    for equation in jaxpr.eqns:
        if equation.primitive is _mark and equation.params["place"]:
            yield equation.params["place"].mesh
        for inner in core.jaxprs_in_params(equation.params):
            yield from meshes_in(inner)


def _move_now(x: Any, *, place: Place, **_: Any) -> Any:
    here = getattr(x, "sharding", None)
    is_there = isinstance(here, NamedSharding) and here.mesh == place.mesh and place.spec is None
    return x if is_there else jax.device_put(x, place.sharding())


def _transpose(cotangent: Any, _: Any, *, place: Place, **__: Any) -> list[Any]:
    if isinstance(cotangent, ad.Zero):
        return [cotangent]
    return [mark(cotangent, "gradient", Place(place.mesh))]


def _batch(
    operands: Sequence[Any], dimensions: Sequence[int], *, role: str, place: Place, note: str
) -> tuple[Any, int]:
    (x,), (batch,) = operands, dimensions
    if place.spec is not None:
        spec = (*place.spec, *[None] * (x.ndim - 1 - len(place.spec)))
        place = replace(place, spec=(*spec[:batch], _OPEN, *spec[batch:]))
    return mark(x, role, place, note), batch


def _lower(context: Any, x: Any, *, role: str, place: Place | None, note: str) -> Sequence[Any]:
    if PLATFORM not in context.module_context.platforms:
        return [x]
    text = place.text(ir.RankedTensorType(x.type).rank) if place else ""
    call = stablehlo.CustomCallOp(
        [x.type],
        [x],
        f"meshwright.{role}",
        backend_config=ir.StringAttr.get(f"{text};{note}" if note else text),
    )
    return list(call.results)


_mark = core.Primitive("mesh")
_mark.def_impl(_move_now)
_mark.def_abstract_eval(lambda x, **_: x)
ad.deflinear2(_mark, _transpose)
batching.primitive_batchers[_mark] = _batch
mlir.register_lowering(_mark, _lower)
