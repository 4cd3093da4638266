"""Collects the FFI targets and types that are registered for our platform, or for `cpu`."""

import atexit
import functools
from typing import Any

from jax._src import dispatch
from jaxlib import lapack, xla_client
from jaxlib.cpu import _lapack

from meshwright import _calls
from meshwright._jax_internals import PLATFORM

_TYPED_FFI = 1
_client: Any = xla_client
_own_names: set[str] = set()


def install() -> None:
    _calls.connect()
    # Handlers run last to first, and JAX's own waits for the callbacks that are still to come.
    atexit.unregister(dispatch.wait_for_tokens)
    atexit.register(_calls.disconnect)
    atexit.register(dispatch.wait_for_tokens)

    # XLA's own handlers would take these places when its client starts, so ours feed it too.
    host = _client.xla_platform_names["cpu"]
    _client._custom_type_id_handler.pop(host, None)
    _client._custom_callback_handler.pop(host, None)
    _client.register_custom_type_handler("cpu", _add_cpu_type)
    _client.register_custom_call_handler("cpu", _add_cpu_target)

    # Loading the routines may import SciPy, so it waits for a program that needs one.
    load_routines = functools.cache(_lapack.initialize)
    for name, handler, version in lapack.registrations()["cpu"]:
        if version == _TYPED_FFI:
            _calls.add_target(name, handler, load_routines)
            _own_names.add(name)

    _client.register_custom_type_handler(PLATFORM, lambda _, each: _calls.add_type(each))
    _client.register_custom_call_handler(PLATFORM, _add_own_target)


def _add_cpu_type(name: str, registration: Any) -> None:
    _client._xla.register_custom_type(name, registration)
    _calls.add_type(registration)


def _add_cpu_target(name: str, handlers: Any, platform: str, version: int, traits: Any) -> None:
    _client._xla.register_custom_call_target(name, handlers, platform, version, traits)
    if version == _TYPED_FFI and name not in _own_names:
        _calls.add_target(name, handlers)


def _add_own_target(name: str, handlers: Any, _platform: str, version: int, _traits: Any) -> None:
    if version == _TYPED_FFI:
        _calls.add_target(name, handlers)
        _own_names.add(name)
