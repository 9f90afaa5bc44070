import pytest
from sklearn.utils import estimator_checks

from covey import RBM, Autoencoder, DeepBeliefNet

MODELS = [Autoencoder(2, n_epochs=2), RBM(2, n_epochs=2, visible="gaussian"), DeepBeliefNet(8, n_epochs=30)]


@estimator_checks.parametrize_with_checks([model.set_params(batch_size=32) for model in MODELS])
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("name", ["check_dataframe_column_names_consistency", "check_set_output_transform_pandas"])
def test_scikit_learn_checks_of_names_and_output(model, name):
    getattr(estimator_checks, name)(type(model).__name__, model)
