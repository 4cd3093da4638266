"""Finding the native library, and calling our own extension of PJRT (see src/pjrt/abi.h)."""

import contextlib
import ctypes
import functools
import importlib
import importlib.util
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

_OWN_EXTENSION = 0x4D57
_INVALID_ARGUMENT = 3

_Function = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
_Error = ("error", ctypes.c_void_p)


class _Extension(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("kind", ctypes.c_int),
        ("next", ctypes.c_void_p),
        ("configure", _Function),
        ("bytecode_version", _Function),
        ("explain", _Function),
        ("map_weights", _Function),
        ("unmap_weights", _Function),
        ("fail_job", _Function),
        ("start_profile", _Function),
        ("stop_profile", _Function),
        ("set_embedder", _Function),
        ("describe_executable", _Function),
        ("expect_serialization", _Function),
        ("await_interrupt", _Function),
    )


class _Header(ctypes.Structure):
    _fields_: ClassVar[Any] = (("struct_size", ctypes.c_size_t), ("extensions", ctypes.c_void_p))


class _Api(_Header):
    _fields_ = (
        ("version_header", _Header),
        ("version", ctypes.c_int * 2),
        ("destroy_error", _Function),
        ("error_message", _Function),
        ("error_code", _Function),
    )


class _Text(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


class _Setting(ctypes.Structure):
    _fields_ = (("name", _Text), ("value", _Text))


class _Configure(_Header):
    _fields_ = (("settings", ctypes.POINTER(_Setting)), ("count", ctypes.c_size_t))


class _BytecodeVersion(_Header):
    _fields_ = (("numbers", ctypes.POINTER(ctypes.c_int64)), ("count", ctypes.c_size_t))


class _ExplainedArray(ctypes.Structure):
    _fields_ = (("name", _Text), ("may_shard", ctypes.c_bool))


class _ExplainedArrays(ctypes.Structure):
    _fields_ = (("data", ctypes.POINTER(_ExplainedArray)), ("count", ctypes.c_size_t))


_Receiver = ctypes.CFUNCTYPE(None, _Text)


class _Explain(_Header):
    _fields_ = (
        ("code", _Text),
        ("arguments", _ExplainedArrays),
        ("results", _ExplainedArrays),
        ("receive", _Receiver),
        ("devices", ctypes.POINTER(ctypes.c_int64)),
        ("device_count", ctypes.c_size_t),
    )


class _MapWeights(_Header):
    _fields_ = (("address", ctypes.c_void_p), ("size", ctypes.c_size_t), ("path", _Text))


class _FailJob(_Header):
    _fields_ = (("reason", _Text),)


class _StopProfile(_Header):
    _fields_ = (("receive", _Receiver),)


class _SetEmbedder(_Header):
    _fields_ = (("embedder", ctypes.c_void_p),)


class _DescribeExecutable(_Header):
    _fields_ = (("fingerprint", _Text), ("receive", _Receiver))


class _ExpectSerialization(_Header):
    _fields_ = (("expected", ctypes.c_bool),)


class _AwaitInterrupt(_Header):
    _fields_ = (
        ("count", ctypes.c_int64),
        ("interpreter", ctypes.c_void_p),
        ("stops_runs", ctypes.c_bool),
    )


class _ErrorMessage(_Header):
    _fields_ = (_Error, ("data", ctypes.c_void_p), ("size", ctypes.c_size_t))


class _ErrorCode(_Header):
    _fields_ = (_Error, ("code", ctypes.c_int))


class Program(NamedTuple):
    """Each argument and result has a name, and says whether the compiler may choose its layout."""

    bytecode: bytes
    arguments: Sequence[tuple[str, bool]]
    results: Sequence[tuple[str, bool]]
    devices: Sequence[int] = ()
    """The ids of those that it is for, if they are known."""


def library_path() -> str:
    spec = importlib.util.find_spec("_meshwright_plugin")
    if spec is None or spec.origin is None:
        raise RuntimeError("Meshwright's native library is not built; run `make`")
    return spec.origin


def configure(settings: Mapping[str, str]) -> None:
    entries = [_Setting(_text(name), _text(value)) for name, value in settings.items()]
    call = _Configure(settings=(_Setting * len(entries))(*entries), count=len(entries))
    _raise_if_failed(_invoke(_own_extension().configure, call))


def bytecode_version() -> str:
    call = _BytecodeVersion()
    _raise_if_failed(_invoke(_own_extension().bytecode_version, call))
    return ".".join(str(number) for number in call.numbers[: call.count])


def explain(program: Program) -> list[str]:
    """The report as JSON, brief text, complete text, an HTML element and an HTML page."""

    def pack(arrays: Sequence[tuple[str, bool]]) -> _ExplainedArrays:
        entries = [_ExplainedArray(_text(name), may_shard) for name, may_shard in arrays]
        return _ExplainedArrays((_ExplainedArray * len(entries))(*entries), len(entries))

    forms: list[bytes] = []
    call = _Explain(
        code=_text(program.bytecode),
        arguments=pack(program.arguments),
        results=pack(program.results),
        receive=_Receiver(lambda text: forms.append(text.data)),
        devices=(ctypes.c_int64 * len(program.devices))(*program.devices),
        device_count=len(program.devices),
    )
    _raise_if_failed(_invoke(_own_extension().explain, call))
    return [form.decode(errors="replace") for form in forms]


@contextlib.contextmanager
def weights_mapped(path: os.PathLike[str], address: int, size: int) -> Iterator[None]:
    """Checks the file that is mapped at `address`. Uploads from there stay on file meanwhile."""
    call = _MapWeights(address=address, size=size, path=_text(os.fspath(path)))
    _raise_if_failed(_invoke(_own_extension().map_weights, call))
    try:
        yield
    finally:
        _raise_if_failed(_invoke(_own_extension().unmap_weights, call))


def fail_job(reason: str) -> None:
    call = _FailJob(reason=_text(reason.encode(errors="replace")))
    _raise_if_failed(_invoke(_own_extension().fail_job, call))


def set_embedder(embedder: ctypes.Structure | None) -> None:
    """See _calls.py. None dismisses the present one, and waits for its calls to end."""
    call = _SetEmbedder(embedder=None if embedder is None else ctypes.addressof(embedder))
    _raise_if_failed(_invoke(_own_extension().set_embedder, call))


def start_profile() -> None:
    _raise_if_failed(_invoke(_own_extension().start_profile, _Header()))


def stop_profile() -> list[str]:
    """The profile as JSON, as brief text and as complete text, and then its trace."""
    forms: list[bytes] = []
    call = _StopProfile(receive=_Receiver(lambda text: forms.append(text.data)))
    _raise_if_failed(_invoke(_own_extension().stop_profile, call))
    return [form.decode(errors="replace") for form in forms]


def describe_executable(fingerprint: bytes) -> str:
    """The complete text of `explain`, for an executable that is alive."""
    forms: list[bytes] = []
    receive = _Receiver(lambda text: forms.append(text.data))
    call = _DescribeExecutable(fingerprint=_text(fingerprint), receive=receive)
    _raise_if_failed(_invoke(_own_extension().describe_executable, call))
    return forms[0].decode(errors="replace")


def expect_serialization(expected: bool) -> None:
    """Makes later executables keep their machine code, so that saving one compiles nothing."""
    call = _ExpectSerialization(expected=expected)
    _raise_if_failed(_invoke(_own_extension().expect_serialization, call))


def await_interrupt(count: int, *, stops_runs: bool) -> int:
    """Waits until the number of SIGINTs is no longer `count`, and returns it."""
    interpreter = ctypes.cast(ctypes.pythonapi.PyErr_CheckSignals, ctypes.c_void_p)
    call = _AwaitInterrupt(count=count, interpreter=interpreter, stops_runs=stops_runs)
    _raise_if_failed(_invoke(_own_extension().await_interrupt, call))
    return int(call.count)


@functools.cache
def _api() -> _Api:
    # jaxlib goes first, since it may need a newer C++ library than the one we would load.
    importlib.import_module("jaxlib.xla_client")
    entry_point = ctypes.CDLL(library_path()).GetPjrtApi
    entry_point.restype = ctypes.c_void_p
    return _Api.from_address(entry_point())


def _own_extension() -> _Extension:
    extension = _Extension.from_address(_api().extensions)
    while extension.kind != _OWN_EXTENSION:
        extension = _Extension.from_address(extension.next)
    return extension


def _text(text: str | bytes) -> _Text:
    encoded = os.fsencode(text)
    return _Text(encoded, len(encoded))


def _invoke(function: Any, call: _Header) -> int | None:
    call.struct_size = ctypes.sizeof(call)
    error: int | None = function(ctypes.byref(call))
    return error


def _raise_if_failed(error: int | None) -> None:
    if error is None:
        return
    message, code = _ErrorMessage(error=error), _ErrorCode(error=error)
    _invoke(_api().error_message, message)
    _invoke(_api().error_code, code)
    text = os.fsdecode(ctypes.string_at(message.data, message.size))
    _invoke(_api().destroy_error, code)
    raise (ValueError if code.code == _INVALID_ARGUMENT else RuntimeError)(text)
