"""Registers the handlers of tests/calls/handlers.cpp, which are built beside the plugin."""

import ctypes
import pathlib

import jax

from meshwright import _plugin

LIBRARY = ctypes.CDLL(pathlib.Path(_plugin.library_path()).with_name("libffi_handlers.so"))
LIBRARY.offsetTypeId.restype = LIBRARY.offsetTypeInfo.restype = ctypes.c_void_p


def register(name, platform, **stages):
    capsules = {stage: jax.ffi.pycapsule(getattr(LIBRARY, each)) for stage, each in stages.items()}
    jax.ffi.register_ffi_target(
        name, capsules if len(stages) > 1 else capsules["execute"], platform
    )


def register_offset(platform):
    addresses = {"type_id": LIBRARY.offsetTypeId(), "type_info": LIBRARY.offsetTypeInfo()}
    capsules = {key: jax.ffi.pycapsule(ctypes.c_void_p(each)) for key, each in addresses.items()}
    jax.ffi.register_ffi_type("offset", capsules, platform)
    register("AddOffset", platform, instantiate="MakeOffset", execute="AddOffset")
