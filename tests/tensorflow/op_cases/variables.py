"""Updates of variables."""

import inspect

import tensorflow as tf

from .graph import apply

# Optimisers that have both a dense and a sparse op, and those that have only the first.
SPARSE = """Adadelta Adagrad AdagradV2 CenteredRMSProp Ftrl FtrlV2 KerasMomentum Momentum
    ProximalAdagrad ProximalGradientDescent RMSProp"""
DENSE = "AdaMax Adam AdamWithAmsgrad AddSign GradientDescent PowerSign"
SLOTS = {"var", "m", "v", "vhat", "accum", "accum_update", "linear", "ms", "mg", "mom"}
# The other value of each switch.
SWITCHES = {"use_nesterov": True, "update_slots": False, "multiply_linear_by_lr": True}


def after(update, variables):
    with tf.control_dependencies([update]):
        return [apply("ReadVariableOp", variable.handle, tf.float32) for variable in variables]


def step(g, name):
    """Applies an optimiser with its default attributes, and with any switch thrown."""
    parameters = inspect.signature(inspect.unwrap(getattr(tf.raw_ops, name))).parameters
    switches = [{key: value} for key, value in SWITCHES.items() if key in parameters]
    for attributes in {}, *switches:
        variables, inputs = [], []
        for key, parameter in parameters.items():
            if key in SLOTS:
                # The mean of a centred average must stay below the root of its mean square.
                variables.append(
                    g.variable(4, 3, low=0.1, high=0.2) if key == "mg" else g.variable(4, 3)
                )
                inputs.append(variables[-1].handle)
            elif key in {"grad", "delta"}:
                inputs.append(g.floats(4, 3))
            elif key == "indices":
                inputs.append(g.given([3, 0, 3, 1]))
            elif parameter.default is inspect.Parameter.empty:
                inputs.append(g.floats(low=0.2, high=0.8) * (-1 if key == "lr_power" else 1))
        yield after(apply(name, *inputs, **attributes), variables)


def dense_optimizers(g):
    for name in SPARSE.split() + DENSE.split():
        yield from step(g, "ResourceApply" + name)


def sparse_optimizers(g):
    for name in SPARSE.split():
        yield from step(g, "ResourceSparseApply" + name)


def variable_scatters(g):
    rows = g.given([[2, 0], [2, 3]])
    for kind in "Add", "Sub", "Mul", "Div", "Min", "Max", "Update":
        for updates in g.floats(2, 2, 3, low=0.5), g.given(1.25):
            variable = g.variable(4, 3)
            yield after(apply("ResourceScatter" + kind, variable.handle, rows, updates), [variable])
    yield apply("ResourceGather", g.variable(4, 3).handle, rows, tf.float32)
    yield apply("ResourceGather", g.variable(2, 4, 3).handle, rows, tf.float32, batch_dims=1)


FAMILIES = [dense_optimizers, sparse_optimizers, variable_scatters]
