"""Running a program whose arrays lie on different meshes, which `jax.jit` refuses."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import array, compiler, core
from jaxlib import _jax


class SpanningExecutable:
    """A program whose arrays are each on some of its devices; see src/pjrt/several_meshes.h."""

    def __init__(self, bytecode: bytes, devices: Sequence[Any]) -> None:
        client = devices[0].client
        options = compiler.get_compile_options(1, len(devices), np.array([devices]), backend=client)
        options.executable_build_options.use_shardy_partitioner = True
        self._loaded = client.compile_and_load(bytecode, _jax.DeviceList(tuple(devices)), options)
        self._devices = [each for each in devices if each.process_index == client.process_index()]
        self._placeholders: dict[Any, list[Any]] = {}
        mesh = jax.sharding.Mesh(np.array(devices), ("all",))
        self._everywhere = jax.NamedSharding(mesh, jax.P())

    def properties(self) -> dict[str, str]:
        return dict(self._loaded.cost_analysis())

    def run(self, arguments: Sequence[Any], results: Sequence[tuple[Any, Any]]) -> list[Any]:
        """Takes the type and the sharding of each result."""
        started = self._loaded.execute_sharded([self._spread(each) for each in arguments])
        return [
            self._gather(shards, kind, sharding)
            for shards, (kind, sharding) in zip(
                started.disassemble_into_single_device_arrays(), results, strict=True
            )
        ]

    def _spread(self, argument: Any) -> Any:
        if jnp.issubdtype(argument.dtype, jax.dtypes.prng_key):
            argument = jax.random.key_data(argument)
        dtype = argument.dtype
        # Newer versions of JAX delete every shard of a donated argument.
        if dtype not in self._placeholders or any(
            each.is_deleted() for each in self._placeholders[dtype]
        ):
            empty = np.zeros(0, dtype)
            self._placeholders[dtype] = [jax.device_put(empty, each) for each in self._devices]
        shards = dict(zip(self._devices, self._placeholders[dtype], strict=True))
        holders = argument.sharding._addressable_device_assignment
        shards.update(zip(holders, argument._arrays, strict=True))
        aval = core.ShapedArray(argument.shape, dtype)
        return array.ArrayImpl(aval, self._everywhere, [*shards.values()], True, _skip_checks=True)

    def _gather(self, shards: Sequence[Any], kind: Any, sharding: Any) -> Any:
        held = dict(zip(self._devices, shards, strict=True))
        aval = core.ShapedArray(kind.shape, kind.dtype, weak_type=kind.weak_type)
        own = [held[each] for each in sharding._addressable_device_assignment]
        aval = core.update_aval_with_sharding(aval, sharding)
        whole = array.ArrayImpl(core.physical_aval(aval), sharding, own, True, _skip_checks=True)
        if jnp.issubdtype(kind.dtype, jax.dtypes.prng_key):
            return jax.random.wrap_key_data(whole, impl=kind.dtype._impl)
        return whole
