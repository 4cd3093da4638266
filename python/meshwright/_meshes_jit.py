"""A `jit` whose arguments and results may each live on a mesh of their own.

The executable spans the devices of all meshes. To JAX each array seems to be on all of them, and
the devices outside its mesh get an empty placeholder.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
from jax.extend import core
from jax.interpreters import mlir
from jax.sharding import AbstractMesh, Mesh, NamedSharding

from meshwright import _plugin
from meshwright._jax_internals import PLATFORM, lowering, spanning, tracing
from meshwright._meshes import Place, mark, meshes_in, to_mesh


def jit(
    fn: Callable[..., Any] | None = None,
    /,
    *,
    in_shardings: Any = None,
    out_shardings: Any = None,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    donate_argnums: int | Iterable[int] = (),
    donate_argnames: str | Iterable[str] = (),
) -> Any:
    """Like `jax.jit`, for arrays on different meshes.

    An argument stays on its mesh, and one that has none, such as a NumPy array, is put where it is
    used. A result stays where it is computed. `in_shardings` and `out_shardings` move them as
    `to_mesh` does, except where they hold `None`.
    """
    options = {
        "static_argnums": static_argnums,
        "static_argnames": static_argnames,
        "donate_argnums": donate_argnums,
        "donate_argnames": donate_argnames,
    }
    if fn is None:
        return lambda decorated: Jitted(decorated, in_shardings, out_shardings, options)
    return Jitted(fn, in_shardings, out_shardings, options)


@dataclass(frozen=True)
class _Lowered:
    program: _plugin.Program
    meshes: list[Mesh]
    arguments: list[Place | None]
    results: list[Place | None]
    result_types: list[Any]
    result_structure: Any


class Jitted:
    """What `meshwright.jit` returns."""

    def __init__(
        self, fn: Callable[..., Any], in_shardings: Any, out_shardings: Any, options: dict[str, Any]
    ) -> None:
        functools.update_wrapper(self, fn, updated=())
        self._fn, self._in_shardings, self._out_shardings = fn, in_shardings, out_shardings
        self._tracer = jax.jit(fn, **{name: each for name, each in options.items() if each != ()})
        self._static = _parameters(fn, options["static_argnums"], options["static_argnames"])
        self._executables: dict[Any, _Executable] = {}

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        args = tuple(self._move(args))
        if tracing.is_tracing():
            return _move(self._fn(*args, **kwargs), self._out_shardings)
        leaves, structure, static = self._flatten(args, kwargs)
        signature = tuple((jax.typeof(leaf), _sharding_of(leaf)) for leaf in leaves)
        key = (structure, static, signature, tracing.trace_settings())
        if key not in self._executables:
            self._executables[key] = _Executable(self._lower(args, kwargs))
        return self._executables[key](leaves)

    def program_for(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> _plugin.Program:
        """What the compiler would be given for this call. No array is moved."""
        return self._lower(self._move(args, abstractly=True), kwargs).program

    def _move(self, args: Sequence[Any], *, abstractly: bool = False) -> Sequence[Any]:
        """As in JAX, `in_shardings` is for the positional arguments that are not static."""
        if self._in_shardings is None:
            return args
        static = self._static_among(args)
        dynamic = tuple(each for position, each in enumerate(args) if position not in static)
        where = self._in_shardings
        moved = iter(_move(dynamic, tuple(where) if isinstance(where, list) else where, abstractly))
        return [each if position in static else next(moved) for position, each in enumerate(args)]

    def _static_among(self, args: Sequence[Any]) -> set[Any]:
        from_end = (each for each in self._static if isinstance(each, int) and each < 0)
        return self._static | {each + len(args) for each in from_end}

    def _lower(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> _Lowered:
        leaves, structure, static = self._flatten(args, kwargs)
        positional, by_name = structure.unflatten(map(_unplaced, leaves))
        given = {**positional, **by_name, **{key: value for key, _, value in static}}
        traced = self._tracer.trace(
            *(given[position] for position in range(len(args))),
            **{name: given[name] for name in kwargs},
        )
        result_structure: Any
        result_types, result_structure = jax.tree.flatten(traced.out_info)
        asked = jax.tree.broadcast(self._out_shardings, traced.out_info, lambda x: x is None)
        results = [each and Place.of(each) for each in result_structure.flatten_up_to(asked)]
        arguments = [each and Place.of(each) for each in map(_sharding_of, leaves)]
        named = [*meshes_in(traced.jaxpr.jaxpr), *(each.mesh for each in results if each)]
        arguments = _release_shared(arguments, named)
        meshes = list(dict.fromkeys([*(each.mesh for each in arguments if each), *named]))
        meshes = meshes or [Place.of(jax.local_devices()[0]).mesh]

        def marked(*arrays: Any) -> list[Any]:
            inputs = [mark(x, "argument", at) for x, at in zip(arrays, arguments, strict=True)]
            outputs = _body.bind(*inputs, traced=lambda: traced.jaxpr)
            return [mark(y, "result", at) for y, at in zip(outputs, results, strict=True)]

        marked.__name__ = traced.fun_name
        donated = [i for i, info in enumerate(jax.tree.leaves(traced.args_info)) if info.donated]
        program = lowering.lower(
            jax.jit(marked, donate_argnums=donated, keep_unused=True),
            [_unplaced(leaf) for leaf in leaves],
            {},
            _plugin.bytecode_version(),
        )
        names = traced.jaxpr.jaxpr.debug_info
        program = program._replace(
            arguments=[(name, True) for name in names.safe_arg_names(len(leaves))],
            results=[(name, True) for name in names.safe_result_paths(len(results))],
            devices=[min(device.id for mesh in meshes for device in mesh.devices.flat)],
        )
        return _Lowered(program, meshes, arguments, results, result_types, result_structure)

    def _flatten(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[list[Any], Any, Any]:
        """The leaves and structure of the dynamic arguments, and the static ones."""
        static = self._static_among(args)
        groups: tuple[dict[Any, Any], ...] = (dict(enumerate(args)), dict(kwargs))
        fixed = tuple(
            (key, type(group[key]), group.pop(key))
            for group in groups
            for key in sorted(static & group.keys())
        )
        return *jax.tree.flatten(groups), fixed


class _Executable:
    def __init__(self, lowered: _Lowered) -> None:
        devices = {device for mesh in lowered.meshes for device in mesh.devices.flat}
        if platforms := {device.platform for device in devices} - {PLATFORM}:
            raise ValueError(
                f"meshwright.jit runs on Meshwright's devices, not on {platforms.pop()!r}; "
                "set JAX_PLATFORMS=meshwright"
            )
        self._loaded = spanning.SpanningExecutable(
            lowered.program.bytecode, sorted(devices, key=lambda device: device.id)
        )
        chosen = self._loaded.properties() if lowered.arguments or lowered.results else {}

        def settle(role: str, places: list[Place | None]) -> list[NamedSharding]:
            return [
                place.sharding()
                if place and place.is_settled()
                else Place.parse(chosen[f"{role} {position}"], lowered.meshes).sharding()
                for position, place in enumerate(places)
            ]

        self._arguments = settle("argument", lowered.arguments)
        self._is_placed = [place is not None for place in lowered.arguments]
        self._results = list(
            zip(lowered.result_types, settle("result", lowered.results), strict=True)
        )
        self._result_structure = lowered.result_structure
        for kind, sharding in self._results:
            # This refuses uneven shards, which JAX's arrays cannot have.
            sharding.shard_shape(kind.shape)

    def __call__(self, leaves: Sequence[Any]) -> Any:
        arrays = [
            leaf if is_placed else jax.device_put(leaf, sharding)
            for leaf, is_placed, sharding in zip(
                leaves, self._is_placed, self._arguments, strict=True
            )
        ]
        return self._result_structure.unflatten(self._loaded.run(arrays, self._results))


def _sharding_of(leaf: Any) -> Any:
    """`None` for what JAX too would put wherever it is needed."""
    sharding = getattr(leaf, "sharding", None) if getattr(leaf, "committed", True) else None
    is_on_one_device = sharding is not None and sharding.num_devices == 1
    return sharding if is_on_one_device or isinstance(sharding, NamedSharding) else None


def _unplaced(leaf: Any) -> jax.ShapeDtypeStruct:
    kind = leaf if isinstance(leaf, jax.ShapeDtypeStruct) else jax.typeof(leaf)
    return jax.ShapeDtypeStruct(kind.shape, kind.dtype, weak_type=kind.weak_type)


def _release_shared(arguments: list[Place | None], named: list[Mesh]) -> list[Place | None]:
    """An argument that spans all meshes belongs to none, unless the program names its mesh too."""

    def devices(mesh: Mesh) -> frozenset[Any]:
        return frozenset(mesh.devices.flat)

    groups = {devices(mesh) for mesh in {*named, *(each.mesh for each in arguments if each)}}
    everything = frozenset().union(*groups)
    if len(groups) == 1 or everything in map(devices, named):
        return arguments
    return [each if each and devices(each.mesh) != everything else None for each in arguments]


def _move(tree: Any, shardings: Any, abstractly: bool = False) -> Any:
    def move(where: Any, part: Any) -> Any:
        if where is None or not abstractly:
            return part if where is None else to_mesh(part, where)
        sharding = Place.of(where).sharding()
        return jax.tree.map(lambda leaf: _unplaced(leaf).update(sharding=sharding), part)

    return jax.tree.map(move, shardings, tree, is_leaf=lambda where: where is None)


def spans_meshes(tree: Any) -> bool:
    """Whether `jax.jit` would refuse these arrays for being on different devices."""
    lists = {
        tuple(Place.of(each).mesh.devices.flat)
        for each in map(_sharding_of, jax.tree.leaves(tree))
        if each and not isinstance(getattr(each, "mesh", None), AbstractMesh)
    }
    return len(lists) > 1


def _parameters(
    fn: Callable[..., Any], positions: int | Iterable[int], names: str | Iterable[str]
) -> set[Any]:
    """Both the positions and the names of some parameters. As in JAX, either implies the other."""
    by_position = {positions} if isinstance(positions, int) else set(positions)
    by_name = {names} if isinstance(names, str) else set(names)
    keys: set[Any] = {*by_position, *by_name}
    if bool(by_position) != bool(by_name):
        for position, parameter in enumerate(inspect.signature(fn).parameters.values()):
            if (
                parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                and {position, parameter.name} & keys
            ):
                keys |= {position, parameter.name}
    return keys


# JAX refuses constraints and manual code on different meshes, but does not look for them in here.
_body = core.Primitive("body")
_body.multiple_results = True
_body.def_abstract_eval(lambda *_, traced: traced().out_avals)
mlir.register_lowering(
    _body,
    lambda context, *arrays, traced: mlir.lower_fun(core.jaxpr_as_fun(traced()))(context, *arrays),
)
