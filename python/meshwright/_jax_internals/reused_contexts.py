"""JAX makes an MLIR context for each program, which is half the cost of an eager op on a new shape.

Small programs take turns in one instead. A context passes on only once its last program is
compiled, since compiling loads dialects, and that is not safe beside another thread's lowering.
"""

import collections
import contextlib
import functools
import threading
from typing import Any

import numpy as np
from jax._src import compiler, core, traceback_util
from jax._src.interpreters import mlir

from meshwright._jax_internals import PLATFORM

# A context frees nothing while any of its programs lives, so these bound what one can hold on to.
MOST_PROGRAMS = 64
MOST_EQUATIONS = 100

_idle: collections.deque[Any] = collections.deque(maxlen=1)
_this_thread = threading.local()


def install() -> None:
    # Newer versions reuse contexts themselves.
    if hasattr(mlir, "_thread_local_context"):
        return
    lower, make_context = mlir.lower_jaxpr_to_module, mlir.make_ir_context
    compile_module = compiler.compile_or_get_cached

    @functools.wraps(lower)
    def lower_in_turn(name: str, jaxpr: Any, *arguments: Any, **options: Any) -> Any:
        if tuple(options.get("platforms", ())) != (PLATFORM,) or not _is_small(jaxpr.jaxpr):
            return lower(name, jaxpr, *arguments, **options)
        with contextlib.suppress(IndexError):
            _this_thread.context = _idle.pop()
        lowered = lower(name, jaxpr, *arguments, **options)
        notes = vars(lowered.module.context)
        notes["programs"] = notes.get("programs", 0) + 1
        if notes["programs"] < MOST_PROGRAMS:
            notes["awaited_module"] = id(lowered.module)
        return lowered

    @functools.wraps(make_context)
    def take_context() -> Any:
        return vars(_this_thread).pop("context", None) or make_context()

    @functools.wraps(compile_module)
    def compile_and_pass_on(backend: Any, module: Any, *arguments: Any, **options: Any) -> Any:
        executable = compile_module(backend, module, *arguments, **options)
        notes = getattr(module.context, "__dict__", {})
        if notes.get("awaited_module") == id(module) and notes.pop("awaited_module", None):
            _idle.append(module.context)
        return executable

    traceback_util.register_exclusion(__file__)
    mlir.make_ir_context = take_context
    mlir.lower_jaxpr_to_module = lower_in_turn  # type: ignore[assignment]
    compiler.compile_or_get_cached = compile_and_pass_on  # type: ignore[assignment]


def _is_small(jaxpr: Any) -> bool:
    """Whether it has few equations, and no arrays that would be copied into the context."""
    waiting, equations = [jaxpr], 0
    while waiting:
        each = waiting.pop()
        equations += len(each.eqns)
        if each.constvars or equations > MOST_EQUATIONS:
            return False
        operands = [*each.outvars, *(x for equation in each.eqns for x in equation.invars)]
        if any(isinstance(x, core.Literal) and np.ndim(x.val) for x in operands):
            return False
        waiting.extend(core.subjaxprs(each))
    return True
