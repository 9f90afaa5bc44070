"""How well the neural models learn MNIST: python benchmarks/mnist.py FOLDER [PART ...]

FOLDER holds mnist.npz. Choose settings with --validate, which scores on the last 10,000 training rows and never reads
the test rows.
"""

import argparse
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

import numpy as np  # noqa: E402
from scipy.spatial.distance import cdist, pdist  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.svm import SVC  # noqa: E402

import covey  # noqa: E402

NET = {"hidden_sizes": (1000, 1000, 1000), "n_epochs": 24, "sam_radius": 1.0}
AUTOENCODER = {"hidden_sizes": (1000, 500, 250, 30), "n_epochs": 40}
MACHINE = {"n_components": 500, "n_epochs": 250, "n_gibbs_steps": 2, "learning_rate": 0.0015, "weight_decay": 0.06}
IMAGINED_PER_DIGIT = 200


class Digits(NamedTuple):
    X: Any
    y: Any
    new_X: Any
    new_y: Any


def read(folder: Path, *, validate: bool) -> Digits:
    file = np.load(folder / "mnist.npz")
    X, y = file["X_train"].reshape(-1, 784) / np.float32(255), file["y_train"]
    if validate:
        return Digits(X[:-10_000], y[:-10_000], X[-10_000:], y[-10_000:])
    return Digits(X, y, file["X_test"].reshape(-1, 784) / np.float32(255), file["y_test"])


def fitted(model: Any, options: argparse.Namespace, *data: Any) -> Any:
    start = time.perf_counter()
    model.fit(*data)
    print(f"{model} took {time.perf_counter() - start:.0f} s")
    if options.save:
        covey.save(model, options.save / f"{type(model).__name__}-{model.random_state}.covey")
    return model


def belief_net(digits: Digits, options: argparse.Namespace) -> None:
    judge = make_pipeline(covey.PCA(50), SVC(C=10)).fit(digits.X[:20_000], digits.y[:20_000])
    print(f"The judge, an SVM, recognises {judge.score(digits.new_X, digits.new_y):.1%} of real digits")
    real = [digits.new_X[digits.new_y == label][:IMAGINED_PER_DIGIT] for label in range(10)]
    errors = []
    for seed in options.seeds:
        net = fitted(covey.DeepBeliefNet(**NET, random_state=seed), options, digits.X, digits.y)
        errors.append(1 - net.score(digits.new_X, digits.new_y))
        imagined = [net.generate(label, IMAGINED_PER_DIGIT).astype(np.float32) for label in range(10)]
        hits = [np.mean(judge.predict(rows) == label) for label, rows in enumerate(imagined)]
        spread, novelty = (
            np.divide(*(measure(sets, digits) for sets in (imagined, real))) for measure in (_spread, _novelty)
        )
        print(f"Error {errors[-1]:.2%}. Imagined digits: {np.mean(hits):.1%} recognised, {min(hits):.1%} at least.")
        print(f"Beside real ones, they lie {spread:.2f} times as far apart and {novelty:.2f} from the training rows.")
    print(f"Mean error {np.mean(errors):.3%}")


def _spread(by_label: list[Any], digits: Digits) -> float:
    return np.mean([pdist(rows).mean() for rows in by_label])


def _novelty(by_label: list[Any], digits: Digits) -> float:
    return np.mean([cdist(rows[:20], digits.X[digits.y == label]).min(axis=1) for label, rows in enumerate(by_label)])


def autoencoder(digits: Digits, options: argparse.Namespace) -> None:
    for model in covey.PCA(30).fit(digits.X), fitted(covey.Autoencoder(**AUTOENCODER), options, digits.X):
        errors = (model.inverse_transform(model.transform(digits.new_X)) - digits.new_X) ** 2
        print(f"{type(model).__name__}: squared error {errors.sum(axis=1).mean():.3f} per image")


def machine(digits: Digits, options: argparse.Namespace) -> None:
    """As for the published figure, each pixel is drawn once, with its grey value as the chance of a 1."""
    generator = np.random.default_rng(0)
    X, new_X = (generator.random(rows.shape, np.float32) < rows for rows in (digits.X, digits.new_X))
    rbm = fitted(covey.RBM(**MACHINE), options, X)
    # Too short an annealing flatters a model, so a longer one shows whether the estimate has settled.
    for n_steps in 10_000, 40_000:
        value, error = rbm.log_partition(n_steps=n_steps)
        training, new = (rbm.score_samples(rows, value).mean() for rows in (X, new_X))
        print(f"{n_steps:,} steps: log-likelihood {new:.2f} ± {error:.2f} nats; on the training rows {training:.2f}")


PARTS = {"dbn": belief_net, "autoencoder": autoencoder, "rbm": machine}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="of the deep belief net")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the models here")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    digits = read(options.folder, validate=options.validate)
    for part in options.parts:
        PARTS[part](digits, options)


if __name__ == "__main__":
    main()
