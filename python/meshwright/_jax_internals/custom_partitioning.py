"""`custom_partitioning` instructs XLA's partitioner. Ours divides the function itself."""

from typing import Any

from jax._src import core, custom_partitioning
from jax._src.interpreters import mlir

from meshwright._jax_internals import PLATFORM


def install() -> None:
    mlir.register_lowering(custom_partitioning.custom_partitioning_p, _lower, platform=PLATFORM)


def _lower(context: Any, *operands: Any, call: Any, **_: Any) -> Any:
    return mlir.lower_fun(core.jaxpr_as_fun(call), multiple_results=True)(context, *operands)
