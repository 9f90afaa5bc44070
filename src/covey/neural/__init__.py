"""The neural models. They need the extra `neural`."""

from covey.errors import MissingExtraError

try:
    from covey.neural.autoencoder import Autoencoder
    from covey.neural.dbn import DeepBeliefNet
    from covey.neural.rbm import RBM
except ModuleNotFoundError as error:
    if error.name not in ("jax", "optax"):
        raise
    raise MissingExtraError("neural", "The neural models need JAX and Optax") from None

__all__ = ["RBM", "Autoencoder", "DeepBeliefNet"]
