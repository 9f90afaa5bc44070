import pytest

import covey


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.covey"


@pytest.fixture
def reloaded(path):
    def save_and_load(model):
        covey.save(model, path)
        return covey.load(path)

    return save_and_load
