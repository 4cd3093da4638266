"""Samples a hierarchical logistic regression with NumPyro's NUTS.

JAX_PLATFORMS=meshwright python examples/libraries/numpyro_nuts.py
"""

import argparse

import jax
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.infer import MCMC, NUTS

ROWS, GROUPS = 2000, 20
WEIGHTS = np.array([1.0, -2.0, 0.5, 1.5])


def model(x: jax.Array, groups: jax.Array, outcomes: jax.Array) -> None:
    weights = numpyro.sample("weights", distributions.Normal(0, 2).expand([x.shape[1]]))
    spread = numpyro.sample("spread", distributions.HalfNormal(1))
    offsets = numpyro.sample("offsets", distributions.Normal().expand([GROUPS]))
    logits = x @ weights + spread * offsets[groups]
    numpyro.sample("outcomes", distributions.Bernoulli(logits=logits), obs=outcomes)


def run(steps: int) -> jax.Array:
    """So many samples of the weights, after as many steps of warm-up."""
    rng = np.random.default_rng(0)
    x, groups = rng.standard_normal((ROWS, len(WEIGHTS))), rng.integers(GROUPS, size=ROWS)
    outcomes = rng.logistic(size=ROWS) < x @ WEIGHTS + rng.standard_normal(GROUPS)[groups]
    chain = MCMC(NUTS(model, dense_mass=True), num_warmup=steps, num_samples=steps)
    chain.run(jax.random.key(0), *jax.device_put((x, groups, outcomes.astype(int))))
    return chain.get_samples()["weights"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=1000)
    numpyro.enable_x64()
    for number, mean in enumerate(np.mean(run(parser.parse_args().steps), axis=0)):
        print(f"mean of weight {number}: {mean:.3f}")
