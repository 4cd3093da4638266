"""Calling the native library (see src/tensorflow/plugin/entry_points.cpp)."""

import ctypes
import functools
import importlib.util
import json
import sys
from collections.abc import Mapping
from typing import Any

_INVALID_ARGUMENT = 3

_Reply = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


def set_options(options: Mapping[str, object]) -> None:
    _call("MeshwrightSetOptions", options)


def set_settings(settings: Mapping[str, str]) -> None:
    _call("MeshwrightSetSettings", settings)


def register() -> None:
    _call("MeshwrightRegister")


def ledger() -> dict[str, Any]:
    # TensorFlow goes first, since it may need a newer C++ library than the one we would load.
    return json.loads(_call("MeshwrightReport")[0]) if sys.modules.get("tensorflow") else {}


def start_profile() -> None:
    _call("MeshwrightStartProfile")


def stop_profile() -> list[str]:
    return _call("MeshwrightStopProfile")


@functools.cache
def _library() -> ctypes.CDLL:
    spec = importlib.util.find_spec("_meshwright_tensorflow")
    if spec is None or spec.origin is None:
        raise RuntimeError("Meshwright's plugin for TensorFlow is not built; run `make`")
    return ctypes.CDLL(spec.origin)


def _call(function: str, request: object = None) -> list[str]:
    replies: list[bytes] = []
    code = _library()[function](json.dumps(request).encode(), _Reply(replies.append))
    texts = [reply.decode(errors="replace") for reply in replies]
    if code:
        raise (ValueError if code == _INVALID_ARGUMENT else RuntimeError)(texts[-1])
    return texts
