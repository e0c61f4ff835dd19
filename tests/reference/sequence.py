"""The order-aware model's forward pass, written densely from its formulas.

Standard input has one JSON case a line, from `tests/runtime/reference.rs`: a network's parameters, what
some owners did, and the float network's scores for each. The exit status says whether they agree.
"""

import json
import math
import sys
from typing import Any

import numpy as np

Array = np.typing.NDArray[np.float64]

TOLERANCE = 1e-3
LOWEST, MIDDLE = 1, 3  # of the cases' rating scale, on which a like starts at the middle
COUNT_BUCKETS = [2, 3, 4, 6, 9, 16, 32, 64, 256, 1024, 4096]
AGE_BUCKETS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 40, 80]


class Owner:
    """What one owner did, as vectors over the whole catalogue."""

    def __init__(self, interactions: list[dict[str, Any]], items: int) -> None:
        self.liked = np.zeros(items, dtype=bool)
        self.dislike, count, step = np.zeros((3, items))
        now = 0
        for had in interactions:
            item, now = had["id"], now + had["steps"]
            rating = LOWEST if had["not_interested"] else had["rating"] or MIDDLE
            self.liked[item] = rating >= MIDDLE
            lowness = max(MIDDLE - rating, 0) / (MIDDLE - LOWEST)
            self.dislike[item] = 1 / 2 if had["not_interested"] else lowness / 8
            count[item] += had["count"]
            step[item] = now
        age = np.minimum(now - step, 255)
        self.age = np.where(self.liked, age - age[self.liked].min(initial=255), 0)
        self.count_bucket = np.digitize(count, COUNT_BUCKETS)


def unit(vector: Array, least: float = 1e-30) -> Array:
    return vector / max(float(np.linalg.norm(vector)), least)


def mix(p: dict[str, Array], sums: Array) -> Array:
    """z = b + sum_d g_d s_d + W2 (relu(W1 s + b1) (W3 s + b3)) + b2"""
    z: Array = p["b"] + (p["gates"] * sums).sum(axis=0)
    if "W1" in p:
        s = sums.ravel()
        z += p["W2"] @ (np.maximum(p["W1"] @ s + p["b1"], 0) * (p["W3"] @ s + p["b3"])) + p["b2"]
    return z


def scores(p: dict[str, Array], owner: Owner) -> Array:
    rows, liked, depth = p["rows"], owner.liked, len(p["decays"])
    strength = liked * p["strength"][owner.count_bucket]
    z = mix(p, np.array([unit(strength * decay**owner.age) @ rows for decay in p["decays"]]))

    # A dislike's row is scaled by how far a like's row moves z.
    sample = rows[:: math.ceil(len(rows) / 256)]
    moves = [mix(p, np.tile(row, (depth, 1))) - mix(p, np.zeros_like(p["gates"])) for row in sample]
    z -= np.linalg.norm(moves) / np.linalg.norm(sample) * unit(owner.dislike, least=1) @ rows
    if "length" in p and liked.any():
        z = p["length"] * unit(z)

    taste = rows @ z
    newest = max(int((liked & (owner.age == 0)).sum()), 1)
    fade = p["link_decay"] ** owner.age
    sources = liked * fade * (fade >= p["faintest_link"]) / newest**0.25 - owner.dislike
    if "repeats" in p:
        age_bucket = np.digitize(owner.age, AGE_BUCKETS)
        again = p["repeats"][owner.count_bucket, age_bucket] + p["by_span"][age_bucket.max()]
        taste = np.where(liked, p["taste_share"] * taste + again + p["habits"], taste)
    total: Array = taste + p["item_bias"] + sources @ p["links"]
    return total


def main() -> None:
    faults, checked = [], 0
    for case in map(json.loads, sys.stdin):
        p = {name: np.array(values, dtype=float) for name, values in case["parameters"].items()}
        for interactions, found in case["owners"]:
            gap = np.abs(scores(p, Owner(interactions, len(found))) - found).max()
            checked += 1
            if not gap <= TOLERANCE:
                faults.append(f"off by {gap} for {interactions}")
    sys.exit("\n".join(faults) or (None if checked else "there was no case"))


if __name__ == "__main__":
    main()
