"""`jax.debug.inspect_array_sharding` and `visualize_array_sharding`, under `jit`.

XLA's partitioner calls the user's function itself. Ours passes the layout to a callback.
"""

import dataclasses
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax._src import debugging
from jax._src.interpreters import mlir
from jaxlib import xla_client
from jaxlib.mlir import ir

from meshwright import _calls
from meshwright._jax_internals import PLATFORM


def install() -> None:
    general = mlir._lowerings[debugging.inspect_sharding_p]

    def lower(ctx: Any, value: Any, **parameters: Any) -> Any:
        waiting = ctx.module_context.keepalives
        before = len(waiting)
        general.rule(ctx, value, **parameters)
        # For one device, JAX has called the function already.
        if len(waiting) > before:
            ir.InsertionPoint.current.block.operations[-1].erase()
            own = _calls.Callback(_reporting_once(waiting.pop()), [np.dtype(np.int64)])
            config = {"index": np.uint64(own.index), "piecewise": True, "inspects": True}
            mlir.custom_call(
                _calls.CALLBACK_TARGET,
                result_types=[],
                operands=[value],
                has_side_effect=True,
                backend_config={name: mlir.ir_attribute(each) for name, each in config.items()},
            )
            ctx.module_context.add_host_callback(own)
        return []

    rules = mlir._platform_specific_lowerings[PLATFORM]
    rules[debugging.inspect_sharding_p] = dataclasses.replace(general, rule=lower)


def _reporting_once(report: Callable[[Any], None]) -> Callable[..., Sequence[Any]]:
    lock, pending = threading.Lock(), [report]

    def receive(shards: np.ndarray[Any, Any]) -> Sequence[Any]:
        # The other devices wait, or one of them could report a later inspection first.
        with lock:
            if pending:
                pending.pop()(_sharding_of(shards))
        return ()

    return receive


def _sharding_of(shards: np.ndarray[Any, Any]) -> Any:
    """Each row says which shard a device has, along each dimension."""
    client: Any = xla_client
    tiles = shards.max(axis=0) + 1
    if tiles.prod() == 1:
        return client.HloSharding.replicate()
    copies = len(shards) // tiles.prod()
    message = client.OpSharding()
    message.type = client.OpSharding.Type.OTHER
    message.tile_assignment_dimensions = [*tiles, copies] if copies > 1 else [*tiles]
    message.tile_assignment_devices = np.lexsort(shards.T[::-1]).tolist()
    message.replicate_on_last_tile_dim = bool(copies > 1)
    return client.HloSharding.from_proto(message)
