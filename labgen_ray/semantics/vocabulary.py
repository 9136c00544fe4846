"""Classes for a network that only gives features: k-means centres on the unit sphere."""

import numpy as np

from labgen_ray.core.arrays import Array

UNIVERSAL_SIZE = 150
SCENE_SIZE = 64
ROUNDS = 20
SEEDING_POOL = 4096


def fit_vocabulary(features: Array, size: int) -> Array:
    """At most `size` unit vectors for (samples, dimensions) unit `features`. Repeatable."""
    centres = _spread_seeds(features, size)
    for _ in range(ROUNDS):
        nearest = (features @ centres.T).argmax(axis=1)
        members = (nearest == np.arange(len(centres))[:, None]).astype(features.dtype)
        totals = members @ features
        lengths = np.linalg.norm(totals, axis=1, keepdims=True)
        np.divide(totals, lengths, out=centres, where=lengths > 0)
    return centres


def _spread_seeds(features: Array, size: int) -> Array:
    """k-means++, which gives rare things, such as a lone passer-by, a centre of their own."""
    random = np.random.default_rng(0)
    pool = random.permutation(features)[:SEEDING_POOL]
    seeds = [pool[0]]
    distance = np.full(len(pool), np.inf)
    while len(seeds) < size:
        distance = np.minimum(distance, np.square(pool - seeds[-1]).sum(axis=1))
        if not distance.any():
            break
        seeds.append(pool[random.choice(len(pool), p=distance / distance.sum())])
    return np.stack(seeds)
