"""Microbatched training, with each stage on a mesh of its own.

A step is one loop. Its trip `k` takes microbatch `k` forward through every stage, and each stage
then takes microbatch `k - lag` backward. A schedule is only a choice of lags. The meshes do not go
through the loop in step: each waits only for what it receives.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend import core

from meshwright._jax_internals import tracing
from meshwright._meshes import Place, mark, on_mesh, to_mesh
from meshwright._meshes_jit import Jitted, jit

# By the number of later stages and of microbatches.
_LAGS: dict[str, Callable[[int, int], int]] = {
    "1f1b": lambda later, microbatches: later,
    "gpipe": lambda later, microbatches: later + microbatches - 1,
}


def pipeline(
    stages: Sequence[Callable[[Any, Any], Any]],
    meshes: Sequence[Any],
    loss: Callable[[Any, Any], Any],
    *,
    microbatches: int,
    schedule: str = "1f1b",
) -> Jitted:
    """Returns `step(params, inputs, targets)`, which gives the loss and its gradients.

    `params` has an entry for each stage, and so have the gradients, each on its stage's mesh. The
    arrays of `inputs` and `targets` are cut into microbatches along their first dimension, and the
    loss is the mean over those. `step` may be called by itself, or under `meshwright.jit` or
    `jax.jit`.

    Args:
        stages: Functions `stage(own_params, x)`. The first takes `inputs`, and each of the others
            what the one before returns.
        meshes: The mesh of each stage; or a `NamedSharding`, which also says how its `x` lies.
        loss: `loss(y, targets)`, a scalar. It runs with the last stage.
        microbatches: It must divide the batch.
        schedule: With `"1f1b"`, a stage holds the activations of at most as many microbatches as
            there are stages from it on. With `"gpipe"`, it holds those of all.
    """
    if not stages or len(stages) != len(meshes):
        raise ValueError(
            f"a pipeline needs a mesh for each of its stages, and at least one stage; "
            f"it has {len(stages)} stages and {len(meshes)} meshes"
        )
    if operator.index(microbatches) < 1:
        raise ValueError(f"microbatches must be at least 1, not {microbatches}")
    if str(schedule).lower() not in _LAGS:
        raise ValueError(f"schedule must be '1f1b' or 'gpipe', not {schedule!r}")
    places = [Place.of(where) for where in meshes]
    lags = [_LAGS[schedule.lower()](later, microbatches) for later in reversed(range(len(stages)))]

    def last_with_loss(own: Any, x: Any, targets: Any) -> Any:
        value = loss(stages[-1](own, x), targets)
        if not isinstance(value, jax.Array) or value.shape or not _is_differentiable(value):
            raise TypeError(f"the loss must be a floating-point scalar, not {_shapes(value)}")
        return value / microbatches

    functions = [*(_ignoring_targets(stage) for stage in stages[:-1]), last_with_loss]

    def pipeline_step(params: Sequence[Any], inputs: Any, targets: Any = None) -> tuple[Any, Any]:
        if not isinstance(params, list | tuple) or len(params) != len(stages):
            raise ValueError(
                f"params must be a list with an entry for each of {len(stages)} stages"
            )
        placed = [_put_on(place, own) for place, own in zip(places, params, strict=True)]
        inputs = _cut(to_mesh(inputs, places[0].mesh), microbatches)
        targets = _cut(to_mesh(targets, places[-1].mesh), microbatches)
        x, labels = jax.eval_shape(lambda: _microbatch((inputs, targets), 0))
        traced: list[_Stage] = []
        for fn, own, place, lag in zip(functions, placed, places, lags, strict=True):
            traced.append(_Stage(fn, own, x, labels, place, lag, microbatches, first=not traced))
            x = traced[-1].output
        value, gradients = _run(traced, inputs, targets, microbatches)
        return value, tuple(gradients) if isinstance(params, tuple) else gradients

    step: Jitted = jit(pipeline_step)
    return step


class _State(NamedTuple):
    """What a stage keeps from one trip to the next."""

    activations: list[Any]
    """Each is a ring, with a row for each microbatch that is under way."""
    gradients: list[Any]
    input_gradients: list[Any]
    """Those of the latest microbatch, for the stage before."""


class _Stage:
    """A stage's function, as a forward and a backward half."""

    def __init__(
        self,
        fn: Callable[..., Any],
        params: Any,
        x: Any,
        targets: Any,
        place: Place,
        lag: int,
        microbatches: int,
        *,
        first: bool,
    ) -> None:
        self.place, self.lag, self._rows = place, lag, min(lag + 1, microbatches)
        self._params = params
        self._input = None if first else x

        def forward(x: Any, targets: Any) -> Any:
            if first:
                return jax.vjp(lambda own, _: fn(own, x, targets), params, None)
            return jax.vjp(lambda own, x: fn(own, x, targets), params, x)

        jaxpr, (self.output, pullback) = jax.make_jaxpr(forward, return_shape=True)(x, targets)
        self._forward = core.jaxpr_as_fun(jaxpr)
        self._outputs = len(jax.tree.leaves(self.output))
        self._residuals, self._pullback = jax.tree.flatten(pullback)
        # What follows from the weights alone is the same for all microbatches, and needs no ring.
        self._varies = tracing.depend_on_arguments(jaxpr)[self._outputs :]
        self._fixed = self._forward(*_zeros(jax.tree.leaves((x, targets))))[self._outputs :]

    def start(self) -> _State:
        varying = [
            each for each, varies in zip(self._residuals, self._varies, strict=True) if varies
        ]
        return _State(
            [jnp.zeros((self._rows, *each.shape), each.dtype) for each in varying],
            _zeros(_differentiable(self._params)),
            _zeros(_differentiable(self._input)),
        )

    def forward(self, state: _State, microbatch: Any, x: Any, targets: Any) -> tuple[Any, _State]:
        leaves = [self._receive(leaf) for leaf in jax.tree.leaves(x)]
        results = self._forward(*leaves, *jax.tree.leaves(targets))
        y, residuals = results[: self._outputs], results[self._outputs :]
        varying = [each for each, varies in zip(residuals, self._varies, strict=True) if varies]
        rings = [
            lax.dynamic_update_index_in_dim(ring, each, microbatch % self._rows, 0)
            for ring, each in zip(state.activations, varying, strict=True)
        ]
        y = jax.tree.unflatten(jax.tree.structure(self.output), y)
        return _put_on(self.place, (y, state._replace(activations=rings)))

    def backward(self, microbatch: Any, output_gradients: list[Any], state: _State) -> _State:
        kept = iter(_microbatch(state.activations, microbatch % self._rows))
        pullback = jax.tree.unflatten(
            self._pullback,
            [
                next(kept) if varies else fixed
                for varies, fixed in zip(self._varies, self._fixed, strict=True)
            ],
        )
        own, x = pullback(_complete(output_gradients, self.output))
        sums = [a + b for a, b in zip(state.gradients, _differentiable(own), strict=True)]
        after: _State = _put_on(self.place, _State(state.activations, sums, _differentiable(x)))
        return after

    def gradients(self, state: _State) -> Any:
        """Those of integers are zeros of their own type, since `float0` cannot leave a `jit`."""
        return _put_on(self.place, _complete(state.gradients, self._params, jnp.zeros_like))

    def _receive(self, leaf: Any) -> Any:
        fits = len(self.place.spec or ()) <= jnp.ndim(leaf)
        return mark(leaf, "to_mesh", self.place if fits else Place(self.place.mesh))


def _run(stages: list[_Stage], inputs: Any, targets: Any, microbatches: int) -> tuple[Any, Any]:
    trips = microbatches + stages[0].lag
    loss_type = stages[-1].output

    def forward(trip: Any, total: Any, states: list[_State]) -> tuple[Any, list[_State]]:
        x, labels = _microbatch((inputs, targets), trip)
        after = []
        for stage, state in zip(stages, states, strict=True):
            x, state = stage.forward(state, trip, x, labels)
            after.append(state)
        return total + x, after

    def one_trip(trip: Any, carried: tuple[Any, list[_State]]) -> tuple[Any, list[_State]]:
        arriving = [
            to_mesh(later.input_gradients, stage.place.mesh)
            for stage, later in zip(stages, carried[1][1:], strict=False)
        ]
        arriving.append([jnp.ones_like(loss_type)])
        total, states = lax.cond(
            trip < microbatches, functools.partial(forward, trip), lambda *same: same, *carried
        )
        return total, [
            lax.cond(
                (trip >= stage.lag) & (trip < stage.lag + microbatches),
                functools.partial(stage.backward, trip - stage.lag, gradients),
                lambda same: same,
                state,
            )
            for stage, gradients, state in zip(stages, arriving, states, strict=True)
        ]

    start = (jnp.zeros_like(loss_type), [stage.start() for stage in stages])
    total, states = lax.fori_loop(0, trips, one_trip, start)
    for stage in stages:
        total = mark(total, "schedule", Place(stage.place.mesh), _order(stage.lag, microbatches))
    return total, [stage.gradients(state) for stage, state in zip(stages, states, strict=True)]


def _put_on(place: Place, tree: Any) -> Any:
    return on_mesh(place.mesh, lambda: tree)()


def _order(lag: int, microbatches: int) -> str:
    """For example `F0 F1 B0 F2 B1 B2`."""
    return " ".join(
        f"{direction}{microbatch}"
        for trip in range(microbatches + lag)
        for direction, microbatch in (("F", trip), ("B", trip - lag))
        if 0 <= microbatch < microbatches
    )


def _ignoring_targets(stage: Callable[[Any, Any], Any]) -> Callable[[Any, Any, Any], Any]:
    return lambda own, x, _: stage(own, x)


def _cut(batch: Any, microbatches: int) -> Any:
    def cut(array: Any) -> Any:
        if array.ndim == 0 or array.shape[0] % microbatches:
            raise ValueError(
                f"{microbatches} microbatches must divide the first dimension of each input and "
                f"target, but one has the shape {array.shape}"
            )
        return array.reshape(microbatches, array.shape[0] // microbatches, *array.shape[1:])

    return jax.tree.map(cut, batch)


def _microbatch(stacked: Any, index: Any) -> Any:
    return jax.tree.map(lambda each: lax.dynamic_index_in_dim(each, index, keepdims=False), stacked)


def _is_differentiable(array: Any) -> bool:
    return jnp.issubdtype(jax.dtypes.result_type(array), jnp.inexact)


def _differentiable(tree: Any) -> list[Any]:
    return [leaf for leaf in jax.tree.leaves(tree) if _is_differentiable(leaf)]


def _float0_like(array: Any) -> Any:
    return np.zeros(array.shape, jax.dtypes.float0)


def _complete(gradients: list[Any], like: Any, fill: Callable[[Any], Any] = _float0_like) -> Any:
    """The opposite of `_differentiable`."""
    rest = iter(gradients)
    return jax.tree.map(lambda leaf: next(rest) if _is_differentiable(leaf) else fill(leaf), like)


def _zeros(arrays: list[Any]) -> list[Any]:
    return [jnp.zeros_like(each) for each in arrays]


def _shapes(tree: Any) -> Any:
    return jax.tree.map(jax.typeof, tree)
