"""The FFI targets and Python callbacks that programs call. See src/runtime/calls/embedder.h."""

import ctypes
import functools
import itertools
import math
import secrets
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from meshwright import _plugin

CALLBACK_TARGET = "meshwright.callback"

_STAGES = ("instantiate", "prepare", "initialize", "execute")


class Callback:
    """A function of NumPy arrays. Programs can call it for as long as this object lives."""

    # They start at random, so that a program from another process finds none of its callbacks.
    _indices = itertools.count(secrets.randbits(62))

    def __init__(
        self, function: Callable[..., Sequence[Any]], dtypes: Sequence[np.dtype[Any] | None]
    ) -> None:
        """There is a dtype for each argument, or None for a token."""
        self.function = function
        self.dtypes = dtypes
        self.index = next(self._indices)
        _callbacks[self.index] = self

    def __call__(self, *arguments: Any) -> Sequence[Any]:
        return self.function(*arguments)


class _Target(NamedTuple):
    capsules: Mapping[str, Any]
    prepare: Callable[[], None] | None


class _TypeInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("extensions", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
    )


_callbacks: weakref.WeakValueDictionary[int, Callback] = weakref.WeakValueDictionary()
_targets: dict[str, _Target] = {}
_types: list[Mapping[str, Any]] = []
# Far above those that XLA gives out.
_type_ids = itertools.count(1 << 40)


def add_target(name: str, handlers: Any, prepare: Callable[[], None] | None = None) -> None:
    """Takes a capsule, or one for each stage. `prepare` runs before any program gets them."""
    capsules = dict(handlers) if isinstance(handlers, Mapping) else {"execute": handlers}
    if "execute" not in capsules:
        raise ValueError(f"the FFI target {name!r} needs a handler for the stage 'execute'")
    for capsule in capsules.values():
        _address_in(capsule)
    _targets[name] = _Target(capsules, prepare)


def add_type(registration: Mapping[str, Any]) -> None:
    """Takes what `jax.ffi.register_ffi_type` does, and numbers the type if nobody has."""
    number = _number_of(registration)
    number.value = number.value or next(_type_ids)
    _types.append(registration)


@functools.cache
def connect() -> None:
    _plugin.set_embedder(_EMBEDDER)


def disconnect() -> None:
    """Waits for the callbacks under way. Later ones fail, instead of entering a dying Python."""
    _plugin.set_embedder(None)


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _address_in(capsule: Any) -> int:
    if type(capsule).__name__ != "PyCapsule":
        raise TypeError(f"an FFI handler or type must be in a PyCapsule, not {capsule!r}")
    return int(_capsule_pointer(capsule, _capsule_name(capsule)))


def _number_of(registration: Mapping[str, Any]) -> ctypes.c_int64:
    return ctypes.c_int64.from_address(_address_in(registration["type_id"]))


_Addresses = ctypes.POINTER(ctypes.c_void_p)
_FindTarget = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, _Addresses)
_FindType = ctypes.CFUNCTYPE(None, ctypes.c_int64, _Addresses)
_CallBack = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class _Request(ctypes.Structure):
    _fields_ = (
        ("index", ctypes.c_uint64),
        ("arrays", ctypes.POINTER(ctypes.c_int64)),
        ("size", ctypes.c_size_t),
        ("finish", ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)),
    )


class _Embedder(ctypes.Structure):
    _fields_ = (("find_target", _FindTarget), ("find_type", _FindType), ("call_back", _CallBack))


def _find_target(name: int, size: int, handlers: Any) -> None:
    target = _targets.get(ctypes.string_at(name, size).decode(errors="replace"))
    if target is None:
        return
    if target.prepare is not None:
        target.prepare()
    for position, stage in enumerate(_STAGES):
        if stage in target.capsules:
            handlers[position] = _address_in(target.capsules[stage])


def _find_type(number: int, deleter: Any) -> None:
    for registration in _types:
        if _number_of(registration).value == number and "type_info" in registration:
            deleter[0] = _TypeInfo.from_address(_address_in(registration["type_info"])).deleter


def _call_back(address: int) -> None:
    request = _Request.from_address(address)
    error = b""
    try:
        _run(request)
    except BaseException:
        error = traceback.format_exc().rstrip().encode(errors="replace")
    request.finish(address, error, len(error))


def _run(request: _Request) -> None:
    callback = _callbacks.get(request.index)
    if callback is None:
        raise RuntimeError(
            "this callback belongs to another process, or to an executable that was freed; "
            "compile the function again"
        )
    arrays = _arrays_in(request.arrays[: request.size])
    # The program will reuse its memory, and the function may keep its arguments.
    arguments = [
        None if dtype is None else _view(address, shape, dtype).copy()
        for dtype, (address, shape) in zip(callback.dtypes, arrays, strict=False)
    ]
    for value, (address, shape) in zip(callback.function(*arguments), arrays, strict=True):
        if value is None:
            continue
        # Elements of no bytes are JAX's float0, which a program holds as booleans.
        result = np.asarray(value) if value.dtype.itemsize else np.zeros(shape, bool)
        _view(address, shape, result.dtype)[...] = result


def _arrays_in(numbers: list[int]) -> Iterator[tuple[int, list[int]]]:
    start = 0
    while start < len(numbers):
        end = start + 2 + numbers[start + 1]
        yield numbers[start], numbers[start + 2 : end]
        start = end


_memory_at = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
_WRITABLE = 0x200


def _view(address: int, shape: list[int], dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    size = math.prod(shape) * dtype.itemsize
    return np.ndarray(shape, dtype, _memory_at(address, size, _WRITABLE) if size else None)


_EMBEDDER = _Embedder(_FindTarget(_find_target), _FindType(_find_type), _CallBack(_call_back))
