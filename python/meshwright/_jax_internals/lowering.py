"""Lowering a function as JAX would for the plugin, without compiling it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
from jax._src.interpreters import mlir, pxla
from jaxlib import _jax
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from meshwright import _plugin
from meshwright._jax_internals import PLATFORM, install

_PATCHES_OF_LOWERING = (
    "donation",
    "cpu_rules",
    "ffi_targets",
    "linear_algebra",
    "callbacks",
    "sharding_inspection",
)


def lower(
    fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], bytecode_version: str
) -> _plugin.Program:
    """What JAX would give the plugin to compile for this call, whichever devices it has."""
    for patch in _PATCHES_OF_LOWERING:
        install(patch)
    jitted: Any = fn if isinstance(fn, jax.stages.Wrapped) else jax.jit(fn)
    lowered = jitted.trace(*args, **kwargs).lower(lowering_platforms=(PLATFORM,))
    module, details = lowered.compiler_ir(), lowered._lowering.compile_args
    free_arguments, free_results = pxla.get_prop_to_input_output(
        details["in_shardings"], details["out_shardings"], len(details["ordered_effects"])
    )
    main: Any = ir.SymbolTable(module.operation)["main"]
    argument_names = [_name_in(argument.location) for argument in main.arguments]
    result_names = [
        attributes["jax.result_info"].value if "jax.result_info" in attributes else ""
        for attributes in (main.result_attrs if free_results else [])
    ]
    version = stablehlo.get_smaller_version(bytecode_version, stablehlo.get_current_version())
    return _plugin.Program(
        _jax.mlir.serialize_portable_artifact(
            mlir.module_to_bytecode(module), version, use_mixed_serialization=True
        ),
        list(zip(argument_names, free_arguments, strict=True)),
        list(zip(result_names, free_results, strict=True)),
        [device.id for device in lowered._lowering._device_list or ()],
    )


def _name_in(location: Any) -> str:
    return location.name_str if isinstance(location, ir.NameLoc) else ""
