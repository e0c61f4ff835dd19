"""Each model's forward pass, written densely from its formulas over the raw parameters.

Standard input has one JSON case a line, from `trainer/src/models/reference.rs`. The exit status
says whether the trainer's float network gave the same predictions.
"""

import argparse
import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

Matrix = np.typing.NDArray[np.float64]

LOWEST, HIGHEST = 1, 5  # the cases' rating scale
TOLERANCE = 2e-4


def sigmoid(x: Matrix) -> Matrix:
    return 1 / (1 + np.exp(-x))


ACTIVATIONS: dict[str, Callable[[Matrix], Matrix]] = {
    "identity": lambda x: x,
    "sigmoid": sigmoid,
    "tanh": np.tanh,
}


class Case:
    """A model's flags and parameters, and its training log as users x items with NaN for a gap."""

    def __init__(self, case: Any) -> None:
        parser = argparse.ArgumentParser(allow_abbrev=False)
        parser.add_argument("--keep-users", action="store_true")
        for name in ("preset", "hidden-activation", "output-activation", "unit-length", "distance"):
            parser.add_argument(f"--{name}")
        for name in ("alpha", "l2", "components"):
            parser.add_argument(f"--{name}", type=float)
        self.flags = parser.parse_known_args(case["flags"].split())[0]
        self.log: Matrix = np.array(case["log"], dtype=float)
        self.parameters = [(name, np.array(values)) for name, values in case["parameters"]]

    def all(self, name: str) -> list[Matrix]:
        return [values for own, values in self.parameters if own == name]

    def __getitem__(self, name: str) -> Matrix:
        [values] = self.all(name)
        return values

    def rows(self, likes: Matrix) -> Matrix:
        """A 0/1 matrix's rows as inputs."""
        if self.flags.unit_length == "true":
            return likes / np.linalg.norm(likes, axis=1, keepdims=True)
        return likes

    @property
    def likes(self) -> Matrix:
        return np.isfinite(self.log).astype(float)


def cdae(case: Case, known: bool) -> Matrix:
    """z = h(W^T y + V_u + b);  y^ = f(W' z + b')"""
    h, f = ACTIVATIONS[case.flags.hidden_activation], ACTIVATIONS[case.flags.output_activation]
    [W] = case.all("W") or case.all("W'")
    V = case["V"] if known and case.flags.keep_users else 0
    z = h(case.rows(case.likes) @ W + V + case["b"])
    return f(z @ case["W'"].T + case["b'"].T)


class AutoRec:
    """h(r) = f(W g(V r + mu) + b), with two more hidden layers in the deep form."""

    def __init__(self, case: Case, lift: float) -> None:
        self.case = case
        self.f = ACTIVATIONS[case.flags.output_activation]
        # The paper reads the stars as they are. The defaults standardise them.
        self.r = case.log
        self.zero, self.unit = 0.0, 1.0
        if case.flags.preset != "paper":
            self.zero, self.unit = float(np.nanmean(case.log)), float(np.nanstd(case.log))
            self.r = (case.log - self.zero) / self.unit + lift
        self.gain = self.unit
        if self.f is sigmoid:
            self.zero, self.gain = LOWEST, HIGHEST - LOWEST

    def codes(self, r: Matrix, is_residual: bool = False) -> Matrix:
        case, g = self.case, ACTIVATIONS[self.case.flags.hidden_activation]
        z = g(np.nan_to_num(r) @ case["V"] + case["μ"])
        if case.all("W2"):
            inner = g(g(z @ case["W2"].T + case["b2"]) @ case["W3"].T + case["b3"])
            z = z + inner - g(np.zeros(1)) if is_residual else inner
        return z

    def rating(self, score: Matrix) -> Matrix:
        return self.zero + self.gain * self.f(score)

    def linearised(self, user: int, x: Matrix, score: Matrix) -> tuple[Matrix, Matrix]:
        """The Jacobian and the residuals of a user's ratings, where these are the items' scores."""
        rated = np.isfinite(self.case.log[user])
        slope = self.f(score) * (1 - self.f(score)) if self.f is sigmoid else np.ones_like(score)
        jacobian = x * slope[:, None] * self.gain / self.unit
        return jacobian[rated], ((self.case.log[user] - self.rating(score)) / self.unit)[rated]


def autorec_user(case: Case, _known: bool) -> Matrix:
    """R^_ui = h(r_u)_i"""
    model = AutoRec(case, lift=1)
    return model.rating(model.codes(model.r) @ case["W"].T + case["b"].T)


def autorec_item(case: Case, known: bool) -> Matrix:
    """R^_ui = h(r_i)_u, with (W_u, b_u) either trained or found by ridge regression."""
    model, flags = AutoRec(case, lift=2.5), case.flags
    raters = case.likes.sum(axis=0)
    if flags.preset == "paper":
        z = model.codes(model.r.T)
    else:
        volume = np.sqrt((1.6 * raters.mean() + 50) / (raters + 50))
        z = model.codes((model.r * volume).T, is_residual=True)
    centred = z - np.average(z, axis=0, weights=raters)
    axes = np.linalg.svd(centred * np.sqrt(raters)[:, None])[2][: int(flags.components)].T
    average = z @ case["W"].mean(axis=0) + case["b"].mean()

    if known and flags.keep_users and flags.preset == "paper":
        # With every component kept nothing is dropped, and this is the paper's formula alone.
        dropped = (case["W"] - case["W"].mean(axis=0)) @ (centred - centred @ axes @ axes.T).T
        return model.rating(case["W"] @ z.T + case["b"] - dropped)

    x = np.column_stack([centred @ axes, np.ones(len(z))])
    penalty = np.diag([flags.l2 / 2] * axes.shape[1] + [4])
    users = range(len(case.log))
    if flags.preset != "paper":
        penalty = learned_penalty([model.linearised(u, x, average) for u in users], penalty)
    rows = np.zeros((len(users), x.shape[1]))
    for user in users:
        w = rows[user]
        for _ in range(4):  # Gauss-Newton; with an identity f the first step is exact
            J, residuals = model.linearised(user, x, average + x @ w)
            w += np.linalg.solve(J.T @ J + penalty, J.T @ residuals - penalty @ w)
    return model.rating(average + rows @ x.T)


def learned_penalty(regressions: list[tuple[Matrix, Matrix]], penalty: Matrix) -> Matrix:
    """Three rounds of EM for t = X w + noise, in which the last penalty counts as 20 users."""
    for _ in range(3):
        covariances = [np.linalg.inv(X.T @ X + penalty) for X, _ in regressions]
        means = [C @ X.T @ t for C, (X, t) in zip(covariances, regressions, strict=True)]
        errors = [t * (t - X @ w) for w, (X, t) in zip(means, regressions, strict=True)]
        noise = np.concatenate(errors).mean()
        moments = np.sum(covariances, axis=0) + np.transpose(means) @ np.array(means) / noise
        penalty = np.linalg.inv((moments + 20 * np.linalg.inv(penalty)) / (len(means) + 20))
    return min(1.1 + float(np.mean([len(t) for _, t in regressions])) / 150, 2) * penalty


def mlp(case: Case, name: str, x: Matrix) -> Matrix:
    for W, b in zip(case.all(f"{name} weights"), case.all(f"{name} bias"), strict=True):
        x = np.maximum(x @ W.T + b, 0)
    return x


def metric(case: Case) -> Matrix:
    """z_me = MLP(dist(W1 X_u, W2 X_i)) with X = alpha (1 - Y), as users x items x width."""
    alpha, W1, W2 = case.flags.alpha, case["W1"], case["W2"]
    # The trainer keeps c = alpha (sum W1 - sum W2) as a weight. That makes it the row of one more
    # item, which nobody has.
    W1 = np.vstack([W1, case["c"] / alpha - W1.sum(axis=0) + W2.sum(axis=0)])
    p = alpha * (1 - np.pad(case.rows(case.likes), ((0, 0), (0, 1)))) @ W1
    q = alpha * (1 - case.rows(case.likes.T)) @ W2
    gap = p[:, None] - q[None]
    is_scalar = case.flags.distance == "scalar"
    return mlp(case, "metric", np.linalg.norm(gap, axis=2, keepdims=True) if is_scalar else gap**2)


def matcher(case: Case) -> Matrix:
    """z_ma = MLP(W3 Y_u (+) W4 Y_i), as users x items x width."""
    u, v = case.rows(case.likes) @ case["W3"], case.rows(case.likes.T) @ case["W4"]
    pairs = np.concatenate(np.broadcast_arrays(u[:, None], v[None]), axis=2)
    first = np.maximum(pairs @ np.hstack([case["A_u"], case["A_v"]]).T + case["b"], 0)
    return mlp(case, "matcher", first)


def logit(case: Case, z: Matrix) -> Matrix:
    """w . z, and the biases."""
    score: Matrix = z @ case["output weights"][0] + case["output bias"]
    return score + sum(bias.T for bias in case.all("item bias"))


def mefl(case: Case, _known: bool) -> Matrix:
    """d^ = sigmoid(w . z_me);  y^ = 1 - d^ / alpha. The trainer stores -w."""
    return 1 - sigmoid(-logit(case, metric(case))) / float(case.flags.alpha)


def mafl(case: Case, _known: bool) -> Matrix:
    """y^ = sigmoid(w . z_ma)"""
    return sigmoid(logit(case, matcher(case)))


def ddfl(case: Case, _known: bool) -> Matrix:
    """y^ = sigmoid(w . MLP(z_me (+) z_ma))"""
    joined = np.concatenate([metric(case), matcher(case)], axis=2)
    return sigmoid(logit(case, mlp(case, "head", joined)))


MODELS = {
    model.__name__.replace("_", "-"): model
    for model in (cdae, autorec_item, autorec_user, mefl, mafl, ddfl)
}


def main() -> None:
    faults, varied = [], set()
    for case in map(json.loads, sys.stdin):
        for who in ("strangers", "known"):
            expected = MODELS[case["model"]](Case(case), who == "known")
            gap = np.abs(expected - np.array(case[who], dtype=float)).max()
            if not gap <= TOLERANCE:
                faults.append(f"--model {case['model']} {case['flags']}: {who} are off by {gap}")
            if np.ptp(expected, axis=0).max() > 100 * TOLERANCE:
                varied.add(case["model"])
    faults += [f"no case of {name} depends on the user" for name in MODELS.keys() - varied]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
