"""Code that was written for the `cpu` platform, and knows nothing of ours, applies to ours."""

import collections
from collections.abc import Iterator, Mapping
from typing import Any

from jax._src.interpreters import mlir
from jax._src.lax.control_flow import conditionals

from meshwright._jax_internals import PLATFORM

# For each branch of `lax.platform_dependent`, its platforms, or None for the default.
Branches = tuple[tuple[str, ...] | None, ...]


class _RulesOnlyForCpu(Mapping[Any, Any]):
    """A live view, since libraries register rules at any time.

    Where there is a general rule too, the one for `cpu` is usually a way round a weakness of XLA.
    """

    def __getitem__(self, primitive: Any) -> Any:
        if primitive in mlir._lowerings:
            raise KeyError(primitive)
        return mlir._platform_specific_lowerings["cpu"][primitive]

    def __iter__(self) -> Iterator[Any]:
        return (each for each in mlir._platform_specific_lowerings["cpu"] if each in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def install() -> None:
    rules: Any = mlir._platform_specific_lowerings
    inherited: Any = _RulesOnlyForCpu()
    rules[PLATFORM] = collections.ChainMap(rules[PLATFORM], inherited)
    _take_cpu_branch(conditionals.platform_index_p, "platforms")
    _take_cpu_branch(conditionals.cond_p, "branches_platforms")


def _take_cpu_branch(primitive: Any, parameter: str) -> None:
    general = mlir._lowerings[primitive]

    def rule(context: Any, *operands: Any, **parameters: Any) -> Any:
        if parameters.get(parameter):
            parameters[parameter] = _beside_cpu(parameters[parameter])
        return general.rule(context, *operands, **parameters)

    mlir.register_lowering(primitive, rule, inline=general.inline)


def _beside_cpu(branches: Branches) -> Branches:
    if any(names and PLATFORM in names for names in branches):
        return branches
    return tuple((*names, PLATFORM) if names and "cpu" in names else names for names in branches)
