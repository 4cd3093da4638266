"""Settings. The plugin knows their names and checks their values."""

import os
from collections.abc import Callable, Mapping

from meshwright import _plugin

_configured: dict[str, str] = {}
_followers: list[Callable[[Mapping[str, str]], None]] = []


def configure(**settings: int | str | os.PathLike[str] | None) -> None:
    """Changes settings, which then take precedence over their `MESHWRIGHT_*` variables.

    `None` stands for a setting's default. If any value is refused, none is changed.

    Args:
        threads: The number of compute threads. Set it before the first JAX operation.
        devices: The number of devices, which share the threads. Set it as early.
        memory: The RAM for arrays and temporaries, such as "2GiB". Set it as early.
        spill_dir: The folder for what exceeds `memory`. Set it as early.
        cache_dir: A folder that keeps compiled programs for later processes.
        cache_size: The most that it holds, such as "2GiB".
        dump_dir: A folder that receives the IR after each stage of the compiler.
        fuel: The most optional rewrites and fusions in a program.
        mpi: The MPI library to use under `mpirun`, or "off" for processes that work alone.
        timeout: The most seconds to wait for another process of an MPI job.

    The cache, `dump_dir` and `fuel` apply to later compilations. `jax.clear_caches()` makes JAX
    compile a function again.

    Raises:
        ValueError: A name or a value is not allowed.
        RuntimeError: It is too late to change a setting.
    """
    values = {name: _as_text(value) for name, value in settings.items()}
    _plugin.configure(values)
    _configured.update(values)
    for follower in _followers:
        follower(_configured)


def follow(follower: Callable[[Mapping[str, str]], None]) -> None:
    """Gives `follower` all that has been configured, now and after each change."""
    follower(_configured)
    if follower not in _followers:
        _followers.append(follower)


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)
