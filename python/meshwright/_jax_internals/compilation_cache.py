"""JAX keeps compiled programs on disk only for the platforms that it knows."""

from typing import Any

import jax
from jax._src import compilation_cache

from meshwright import _plugin
from meshwright._jax_internals import PLATFORM


def install() -> None:
    is_cache_used, put = compilation_cache.is_cache_used, compilation_cache.put_executable_and_time

    def is_cache_used_here(backend: Any) -> bool:
        if backend.platform != PLATFORM:
            return is_cache_used(backend)
        # With nowhere to keep it, JAX would still hash each program.
        has_folder = bool(jax.config.values["jax_compilation_cache_dir"])
        has_place = has_folder or compilation_cache._cache is not None
        used = is_cache_used(_AsCpu(backend)) and has_place
        _plugin.expect_serialization(used)
        return used

    def put_unless_it_calls_back(*arguments: Any, **options: Any) -> None:
        try:
            put(*arguments, **options)
        except jax.errors.JaxRuntimeError as error:
            if "has host callbacks" not in str(error):
                raise

    compilation_cache.put_executable_and_time = put_unless_it_calls_back
    compilation_cache.is_cache_used = is_cache_used_here


class _AsCpu:
    platform = "cpu"

    def __init__(self, backend: Any) -> None:
        self._backend = backend

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)
