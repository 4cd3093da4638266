"""Small uses of every op that has a lowering.

A family is a generator. It is given a `Graph` to take arguments from, and yields the tensors that
Meshwright must compute as TensorFlow does. Plain Python values are constants of the graph.
"""

from . import elementwise, layout, networks, variables

FAMILIES = {
    family.__name__: family
    for module in (elementwise, layout, networks, variables)
    for family in module.FAMILIES
}
