"""Lowers `pure_callback`, `io_callback`, `debug.print` and the like to calls of our own target."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.interpreters.mlir
import numpy as np
from jax._src import callback, checkify, core, debugging, mesh, sharding_impls
from jax._src.interpreters import mlir
from jaxlib.mlir import ir

from meshwright import _calls
from meshwright._jax_internals import PLATFORM


def install() -> None:
    rules = mlir._platform_specific_lowerings
    for primitive in (debugging.debug_callback_p, debugging.debug_print_p, checkify.check_p):
        rules[PLATFORM][primitive] = rules["cpu"][primitive]
    emit = _extended(callback.emit_python_callback)
    for module in (callback, jax.interpreters.mlir):
        vars(module)["emit_python_callback"] = emit


def _extended(emit: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(emit)
    def emit_anywhere(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        if tuple(ctx.module_context.platforms) != (PLATFORM,):
            return emit(ctx, *args, **kwargs)
        # JAX builds the call that it would for a CPU, with its checks of the function's results.
        as_cpu = ctx.module_context.replace(platforms=("cpu",), backend=None, host_callbacks=[])
        results, token, checked = emit(ctx.replace(module_context=as_cpu), *args, **kwargs)
        call = ir.InsertionPoint.current.block.operations[-1]
        dtypes = [None] * bool(token) + [*map(_dtype_of, ctx.avals_in)]
        own = _calls.Callback(_for_any_thread(checked), dtypes)
        config: dict[str, Any] = {"index": np.uint64(own.index)}
        if kwargs.get("partitioned"):
            config["piecewise"] = True
        call.attributes["call_target_name"] = ir.StringAttr.get(_calls.CALLBACK_TARGET)
        call.attributes["mhlo.backend_config"] = mlir.ir_attribute(config)
        # The executable keeps it alive, and JAX neither caches nor exports such a program.
        ctx.module_context.add_host_callback(own)
        return results, token, own

    return emit_anywhere


def _for_any_thread(function: Callable[..., Any]) -> Callable[..., Any]:
    """The caller's thread may run it or one of ours, and JAX's contexts differ between them."""
    x64 = jax.enable_x64.value

    def call(*arguments: Any) -> Any:
        # The arguments go to XLA's device, which is in no mesh of the caller's.
        with (
            jax.enable_x64(x64),
            sharding_impls._internal_use_concrete_mesh(mesh.empty_concrete_mesh),
            mesh.use_abstract_mesh(mesh.empty_abstract_mesh),
        ):
            return function(*arguments)

    return call


def _dtype_of(aval: Any) -> np.dtype[Any] | None:
    if isinstance(aval, core.AbstractToken):
        return None
    dtype = core.physical_aval(aval).dtype
    return np.dtype(bool if dtype == jax.dtypes.float0 else dtype)
