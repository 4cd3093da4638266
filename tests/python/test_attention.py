import jax
import jax.numpy as jnp
import numpy as np
import pytest

import meshwright

RNG = np.random.default_rng(0)
Q, K, V = (RNG.normal(size=(2, 70, 4, 24)).astype(np.float32) for _ in range(3))
BIAS = RNG.normal(size=(1, 4, 70, 70)).astype(np.float32)
FUTURE = np.triu(np.ones((70, 70), bool), 1)


def by_hand(q, k, v, adjust=lambda scores: scores):
    weights = jax.nn.softmax(adjust(jnp.einsum("bqhd,bkhd->bhqk", q, k)))
    return jnp.einsum("bhqk,bkhd->bhqd", weights, v)


def with_weights(q, k, v):
    weights = jax.nn.softmax(q[0, :, 0] @ k[0, :, 0].T)
    return weights @ v[0, :, 0], weights


ONE_KERNEL = {
    "plain": by_hand,
    "causal": lambda q, k, v: jax.nn.dot_product_attention(q, k, v, is_causal=True),
    "grouped": lambda q, k, v: jax.nn.dot_product_attention(q, k[:, :, :2], v[:, :, :2], BIAS),
    "window": lambda q, k, v: jax.nn.dot_product_attention(q, k, v, local_window_size=(9, 3)),
    "hidden": lambda *a: by_hand(*a, lambda scores: jnp.where(FUTURE, -jnp.inf, scores / 5)),
    "bias_first": lambda *a: by_hand(*a, lambda scores: BIAS + scores),
    "keys_first": lambda q, k, v: v[0, :, 0].T @ jax.nn.softmax(k[0, :, 0] @ q[0, :, 0].T, axis=0),
}
OTHER_KERNELS = {
    "capped": lambda *a: by_hand(*a, lambda scores: 5 * jnp.tanh(scores)),
    "weights_returned": with_weights,
    "over_queries": lambda q, k, v: jax.nn.softmax(q[0, :, 0] @ k[0, :, 0].T, axis=0) @ v[0, :, 0],
}


def kernels_if_it_agrees_with_xla(function):
    got = jax.jit(function)(Q, K, V)
    with jax.default_device(jax.devices("cpu")[0]):
        expected = jax.jit(function)(Q, K, V)

    def compare(ours, theirs):
        np.testing.assert_allclose(ours, theirs, atol=5e-6 * np.abs(theirs).max())

    jax.tree.map(compare, got, expected)
    return [kernel.kind for kernel in meshwright.explain(function, Q, K, V).kernels]


def loss_of(attention):
    return lambda *inputs: sum(jnp.sin(each).sum() for each in jax.tree.leaves(attention(*inputs)))


@pytest.mark.parametrize("name", ONE_KERNEL | OTHER_KERNELS)
def test_attention_gets_its_kernel(name):
    kinds = kernels_if_it_agrees_with_xla((ONE_KERNEL | OTHER_KERNELS)[name])
    assert kinds.count("attention") == (name in ONE_KERNEL)


@pytest.mark.parametrize("name", ONE_KERNEL | OTHER_KERNELS)
def test_its_gradient_does_too(name):
    loss = loss_of((ONE_KERNEL | OTHER_KERNELS)[name])
    kinds = kernels_if_it_agrees_with_xla(jax.grad(loss, (0, 1, 2)))
    assert kinds.count("attention") == kinds.count("attention_gradient") == (name in ONE_KERNEL)


CAUSAL = ONE_KERNEL["causal"]
GRADIENTS = {
    "of_the_keys_alone": jax.grad(loss_of(CAUSAL), 1),
    "of_one_input_in_every_place": jax.grad(loss_of(lambda q, k, v: by_hand(q / 3, q, q))),
    "recomputed": jax.grad(loss_of(jax.checkpoint(CAUSAL)), (0, 1, 2)),
    "by_the_other_rule": jax.softmax_custom_jvp(True)(jax.grad(loss_of(CAUSAL), (0, 1, 2))),
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_the_gradient_is_known_in_other_forms(name):
    assert "attention_gradient" in kernels_if_it_agrees_with_xla(GRADIENTS[name])


def test_a_gradient_of_the_bias_keeps_the_scores():
    loss = loss_of(lambda q, k, v, bias: by_hand(q, k, v, lambda scores: scores + bias))
    kinds = kernels_if_it_agrees_with_xla(lambda *inputs: jax.grad(loss, (0, 3))(*inputs, BIAS))
    assert "attention_gradient" not in kinds
