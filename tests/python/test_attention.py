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


@pytest.mark.parametrize("name", ONE_KERNEL | OTHER_KERNELS)
def test_attention_gets_its_kernel_and_agrees_with_xla(name):
    function = (ONE_KERNEL | OTHER_KERNELS)[name]
    kinds = [kernel.kind for kernel in meshwright.explain(function, Q, K, V).kernels]
    assert kinds.count("attention") == (name in ONE_KERNEL)
    got = jax.jit(function)(Q, K, V)
    with jax.default_device(jax.devices("cpu")[0]):
        expected = jax.jit(function)(Q, K, V)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=2e-5), got, expected)
