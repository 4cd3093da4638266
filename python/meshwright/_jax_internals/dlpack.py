"""jaxlib trades DLPack tensors only on its own devices, so ours pass through its `cpu` device.

Arrays on the two share their memory, by way of a NumPy view.
"""

from typing import Any

import jax
import numpy as np
from jax._src import array, dlpack, typing

from meshwright._jax_internals import PLATFORM

_CPU = (typing.DLDeviceType.kDLCPU, 0)


def install() -> None:
    arrays: Any = array.ArrayImpl
    export, name_device = arrays.__dlpack__, arrays.__dlpack_device__
    check_device, place = dlpack._check_device, dlpack._place_array

    def export_here(self: Any, **options: Any) -> Any:
        return export(_share(self, _host_device()) if _is_ours(self) else self, **options)

    def name_device_here(self: Any) -> Any:
        return _CPU if _is_ours(self) else name_device(self)

    def check_device_here(device: Any, dlpack_device: Any, copy: bool | None) -> None:
        if not _takes_over(device, dlpack_device):
            check_device(device, dlpack_device, copy)

    def place_here(imported: Any, device: Any, source: Any, copy: bool | None, *rest: Any) -> Any:
        if _takes_over(device, source):
            imported = _share(imported, device)
            source = imported.device
        return place(imported, device, source, copy, *rest)

    arrays.__dlpack__, arrays.__dlpack_device__ = export_here, name_device_here
    dlpack._check_device, dlpack._place_array = check_device_here, place_here


def _is_ours(value: Any) -> bool:
    return [device.platform for device in value.sharding.device_set] == [PLATFORM]


def _host_device() -> Any:
    return jax.local_devices(backend="cpu")[0]


def _takes_over(wanted: Any, source: Any) -> bool:
    """Whether an import from `source` is to end on one of our devices."""
    wanted = wanted or jax.config.values["jax_default_device"] or jax.default_backend()
    return source.platform == "cpu" and getattr(wanted, "platform", wanted) == PLATFORM


def _share(value: Any, device: Any) -> Any:
    with jax.ensure_compile_time_eval(), jax.enable_x64(True), jax.transfer_guard("allow"):
        return jax.device_put(np.asarray(value), device, may_alias=True)
