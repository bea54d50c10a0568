import numpy as np
import pytest

from models.autoencoder import Autoencoder, network_inputs
from models.tokens import Tokeniser
from models.vocabulary import Vocabulary
from sources.reader import read_emails
from training import network
from training.corpus import as_matrix


@pytest.mark.parametrize("error", ["classic", "total", "relative"])
def test_numpy_errors_match_keras(sample, error):
    texts = [email.text for email in read_emails([sample])]
    growing = Vocabulary(Tokeniser(classic=error == "classic"), growing=True)
    growing.bags(texts[:30])
    width = len(growing.columns)
    bags = Vocabulary(growing.tokeniser, growing.columns).bags(texts)
    inputs = as_matrix(network_inputs(bags, width, error), width)
    keras_model, loss = network.fit_network(inputs[:60], network.DEFAULT, 0, lambda: None)
    assert [layer.units for layer in keras_model.layers] == [32, width]
    assert loss[-1] < loss[0] / 1.5

    dense = inputs.toarray()
    expected = ((keras_model(dense).numpy() - dense) ** 2).sum(1)
    if error != "classic":
        expected += (bags.sizes - np.diff(inputs.indptr)) / bags.sizes  # The unknown terms.
    if error == "total":
        expected *= bags.sizes**0.22
    actual = Autoencoder(error, *keras_model.get_weights()).errors(bags)
    assert actual == pytest.approx(expected, rel=1e-4, abs=1e-4)
