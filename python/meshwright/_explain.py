"""Asking the compiler what it would do with a function."""

from collections.abc import Callable
from typing import Any

from meshwright import _plugin
from meshwright._report import Report


def explain(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Report:
    """Reports the collectives, transfers, layouts, kernels and memory of `fn(*args, **kwargs)`.

    Nothing runs and no array is allocated, and Meshwright need not be JAX's platform.

    Args:
        fn: A plain function, or one from `jax.jit` or `meshwright.jit`, whose shardings, static
            arguments and donations then apply.
        *args: As for a call. A `jax.ShapeDtypeStruct` may stand for any array, and its sharding
            may be on a `jax.sharding.AbstractMesh` of any size.
        **kwargs: Likewise.

    Raises:
        ValueError: The program is invalid.
        RuntimeError: It uses something that Meshwright does not support.
    """
    # Importing the package does not import JAX, which reads its settings at that moment.
    from meshwright import _meshes_jit
    from meshwright._jax_internals import lowering

    is_plain = not hasattr(fn, "trace") and not isinstance(fn, _meshes_jit.Jitted)
    if is_plain and _meshes_jit.spans_meshes((args, kwargs)):
        fn = _meshes_jit.jit(fn)
    if isinstance(fn, _meshes_jit.Jitted):
        program = fn.program_for(args, kwargs)
    else:
        program = lowering.lower(fn, args, kwargs, _plugin.bytecode_version())
    return Report(*_plugin.explain(program))
