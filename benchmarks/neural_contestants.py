"""The tasks of the neural models; see `contestants`. A table's k is the number of hidden units.

Every library runs one epoch in shuffled batches of 100, from its own random start, so the answers differ by chance.
"""

from importlib import import_module
from typing import Any

import numpy as np
from data import Table, Task, Timed, in_form, matrix
from scipy.special import expit

BATCH, RATE = 100, 0.003


def _rows(table: Table) -> Any:
    """Related columns; of kind "binary", a third of the cells are 1."""
    values = matrix(table._replace(kind="separated", n_groups=10)) / 3
    return (values > 0.5).astype(table.dtype) if table.kind == "binary" else values


def _error(rebuilt: Any, rows: Any) -> float:
    return float(((np.asarray(rebuilt) - rows) ** 2).sum(axis=1).mean())


def rbm(library: str, table: Table) -> Timed:
    """Persistent CD-1. The peers take plain gradient steps, which are cheaper than Covey's Adam."""
    values = _rows(table)
    X, size = in_form(values, table.form), table.n_groups

    def answer(parts: Any) -> float:
        weights, hidden_bias, visible_bias = map(np.asarray, parts)
        return _error(expit(expit(values @ weights.T + hidden_bias) @ weights + visible_bias), values)

    if library == "torch":
        return lambda: _torch_rbm(values, size), answer
    if library == "covey":
        model = import_module("covey").RBM(size, n_epochs=1, batch_size=BATCH)
    else:
        model = import_module("sklearn.neural_network").BernoulliRBM(size, n_iter=1, batch_size=BATCH, random_state=0)
    return lambda: model.fit(X), lambda _: answer(
        (model.components_, model.intercept_hidden_, model.intercept_visible_)
    )


def _torch_rbm(values: Any, size: int) -> Any:
    import torch

    def draw(probabilities: Any) -> Any:  # quicker than torch.bernoulli
        return torch.rand_like(probabilities).lt_(probabilities)

    rows, rate = torch.as_tensor(values, dtype=torch.float32), 0.1 / BATCH
    weights, chains = torch.randn(size, rows.shape[1]) * 0.01, torch.zeros(BATCH, size)
    hidden_bias, visible_bias = torch.zeros(size), torch.zeros(rows.shape[1])
    for places in torch.randperm(len(rows)).split(BATCH):
        data, imagined = rows[places], draw(torch.addmm(visible_bias, chains, weights).sigmoid_())
        up, imagined_up = (torch.addmm(hidden_bias, visible, weights.T).sigmoid_() for visible in (data, imagined))
        weights.addmm_(up.T, data, alpha=rate).addmm_(imagined_up.T, imagined, alpha=-rate)
        hidden_bias.add_(up.sum(0) - imagined_up.sum(0), alpha=rate)
        visible_bias.add_(data.sum(0) - imagined.sum(0), alpha=rate)
        chains = draw(imagined_up)
    return weights, hidden_bias, visible_bias


def autoencoder(library: str, table: Table) -> Timed:
    """One layer of ReLUs, Adam and the squared loss. Binary rows get logistic outputs, which scikit-learn lacks."""
    values = _rows(table)
    X, size = in_form(values, table.form), table.n_groups
    if library == "torch":
        return _torch_autoencoder(values, size, is_bounded=table.kind == "binary")
    if library == "covey":
        options = {"n_epochs": 1, "batch_size": BATCH, "learning_rate": RATE, "scale": False}
        model = import_module("covey").Autoencoder(size, activation="relu", **options)
        return lambda: model.fit(X), lambda _: _error(model.inverse_transform(model.transform(X)), values)
    options = {"max_iter": 1, "batch_size": BATCH, "learning_rate_init": RATE, "random_state": 0}
    model = import_module("sklearn.neural_network").MLPRegressor(hidden_layer_sizes=size, **options)
    return lambda: model.fit(X, X), lambda _: _error(model.predict(X), values)


def _torch_autoencoder(values: Any, size: int, *, is_bounded: bool) -> Timed:
    import torch
    from torch import nn

    def fit() -> Any:
        rows, width = torch.as_tensor(values, dtype=torch.float32), values.shape[1]
        net = nn.Sequential(nn.Linear(width, size), nn.ReLU(), nn.Linear(size, width), *[nn.Sigmoid()] * is_bounded)
        adam = torch.optim.Adam(net.parameters(), RATE, fused=True)
        for places in torch.randperm(len(rows)).split(BATCH):
            adam.zero_grad()
            nn.functional.mse_loss(net(batch := rows[places]), batch).backward()
            adam.step()
        return net

    return fit, lambda net: _error(net(torch.as_tensor(values, dtype=torch.float32)).detach(), values)


def rbm_transform(library: str, table: Table) -> Timed:
    X = in_form(_rows(table), table.form)
    if library == "covey":
        model = import_module("covey").RBM(table.n_groups, n_epochs=1).fit(X)
    else:
        model = import_module("sklearn.neural_network").BernoulliRBM(table.n_groups, n_iter=1, batch_size=BATCH).fit(X)
    return lambda: model.transform(X), lambda _: np.nan


NEURAL_TASKS: dict[str, Task] = {
    "RBM": rbm,
    "autoencoder": autoencoder,
    "RBM.transform": rbm_transform,
}
