"""Loading the plugin into TensorFlow."""

import importlib
import operator
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from meshwright import _settings
from meshwright.tensorflow import _library

_TESTED_RELEASE = "2.22"
_LARGEST_OPTION = 2**31 - 1

_lock = threading.Lock()
_is_enabled = False


def enable(
    *,
    policy: str | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    allow: Iterable[str] | None = None,
    deny: Iterable[str] | None = None,
    fuel: int | None = None,
    cache_size: int | None = None,
) -> None:
    """Has TensorFlow give Meshwright the numeric parts of each graph that it runs from now on.

    Call it before the first call of a `tf.function`, since one that has run keeps its graph. A
    later call changes nothing unless it has options, which then replace all the earlier ones.

    Args:
        policy: Which ops may be clustered: "everything" (the default) or "elementwise".
        min_size: The fewest nodes in a cluster, not counting Const and Identity; by default, 4.
        max_size: The most nodes in a cluster; by default, no limit.
        allow: The only ops that may be clustered.
        deny: Ops that stay in TensorFlow.
        fuel: The most nodes to cluster, in all graphs together.
        cache_size: The most compiled programs that one cluster keeps; by default, 16.

    Raises:
        ImportError: TensorFlow is not installed.
        TypeError: An option has the wrong type.
        ValueError: An option or a setting has a value that is not allowed.
        RuntimeError: This TensorFlow cannot take the plugin.
    """
    global _is_enabled
    if policy is not None and not isinstance(policy, str):
        raise TypeError(f"policy must be a string, not {policy!r}")
    options = {
        "policy": policy,
        "min_size": _count("min_size", min_size, least=0),
        "max_size": _count("max_size", max_size, least=1),
        "allow": _ops("allow", allow),
        "deny": _ops("deny", deny),
        "fuel": _count("fuel", fuel, least=0),
        "cache_size": _count("cache_size", cache_size, least=1),
    }
    given = {name: value for name, value in options.items() if value is not None}
    tf = _import_tensorflow()
    with _lock:
        if given:
            _library.set_options(given)
        if _is_enabled:
            return
        _settings.follow(_library.set_settings)
        try:
            _library.register()
        except RuntimeError as error:
            message = f"Meshwright cannot be enabled in TensorFlow {tf.__version__}: {error}"
            raise RuntimeError(message) from None
        _is_enabled = True
    for caveat in _caveats(tf):
        warnings.warn(caveat, RuntimeWarning, stacklevel=2)


def _count(name: str, value: int | None, *, least: int) -> int | None:
    if value is None:
        return None
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be {least} or more, not {value}")
    return min(operator.index(value), _LARGEST_OPTION)


def _ops(name: str, ops: Iterable[str] | None) -> list[str] | None:
    if ops is None:
        return None
    names = [ops] if isinstance(ops, str) else list(ops)
    if not all(isinstance(op, str) for op in names):
        raise TypeError(f"{name} must list the names of ops, such as 'MatMul', not {names!r}")
    return names


def _import_tensorflow() -> Any:
    try:
        return importlib.import_module("tensorflow")
    except ModuleNotFoundError as error:
        if error.name != "tensorflow":
            raise
        raise ModuleNotFoundError(
            "meshwright.tensorflow needs TensorFlow, which is not installed; run "
            f"`pip install 'tensorflow-cpu=={_TESTED_RELEASE}.*'`",
            name=error.name,
        ) from None


def _caveats(tf: Any) -> Iterator[str]:
    if not tf.__version__.startswith(_TESTED_RELEASE + "."):
        yield (
            f"Meshwright is tested with TensorFlow {_TESTED_RELEASE}, and this is "
            f"{tf.__version__}. TensorFlow does not keep its interface for plugins stable."
        )
    options = tf.config.optimizer.get_experimental_options()
    if options.get("disable_meta_optimizer") or not options.get("use_plugin_optimizers", True):
        yield (
            "Meshwright will see no graph while tf.config.optimizer's experimental options have "
            "'disable_meta_optimizer' on or 'use_plugin_optimizers' off."
        )
    if _has_called_functions():
        yield (
            "meshwright.tensorflow.enable() came too late for the tf.functions that have already "
            "run: TensorFlow optimises a graph only once, so they stay in TensorFlow until they "
            "are traced again. Call enable() before the first of them, or create them anew."
        )


def _has_called_functions() -> bool:
    """TensorFlow notes each living function that was called, to warn of frequent tracing."""
    module = sys.modules.get("tensorflow.python.eager.polymorphic_function.polymorphic_function")
    manager = getattr(module, "_frequent_tracing_detector_manager", None)
    return bool(getattr(manager, "_detectors", None))
