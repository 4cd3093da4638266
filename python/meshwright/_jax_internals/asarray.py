"""`jnp.asarray(x, copy=False)` refuses host memory unless the platform is `cpu`."""

from typing import Any

from jax._src.numpy import array_constructors

from meshwright._jax_internals import PLATFORM


def install() -> None:
    get_platform = array_constructors._get_platform

    def get_kind_of_platform(device_or_sharding: Any) -> str:
        platform = get_platform(device_or_sharding)
        return "cpu" if platform == PLATFORM else platform

    array_constructors._get_platform = get_kind_of_platform
