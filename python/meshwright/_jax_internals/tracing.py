"""Questions about JAX's tracing."""

from typing import Any

from jax._src import config, core
from jax._src.interpreters import partial_eval


def is_tracing() -> bool:
    return not core.trace_state_clean()


def trace_settings() -> Any:
    """Whatever makes `jax.jit` trace a function again for the same arguments."""
    return config.trace_context()


def depend_on_arguments(jaxpr: Any) -> list[bool]:
    """For each result, whether it depends on an argument, and not only on what is closed over."""
    unknown = [True] * len(jaxpr.in_avals)
    return partial_eval.partial_eval_jaxpr_nounits(jaxpr, unknown, instantiate=False)[2]
