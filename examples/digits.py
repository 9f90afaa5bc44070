"""Train a deep belief net on scikit-learn's 8 × 8 digits, test it, and draw what it has learned to digits.png."""

from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import covey

X, new_X, y, new_y = train_test_split(*load_digits(return_X_y=True), random_state=0)
net = covey.DeepBeliefNet().fit(X, y)
print(net.summary())
print(f"\nIt reads {net.score(new_X, new_y):.1%} of {len(new_y)} new digits correctly.")

figure = Figure((13, 11), layout="constrained")
losses, filters, reconstructions, imagined = figure.subplots(2, 2).flat
covey.plots.loss_curves(net, ax=losses)
covey.plots.filters(net, ax=filters)
covey.plots.reconstructions(net, new_X, ax=reconstructions)
covey.plots.imagined(net, ax=imagined)
figure.savefig("digits.png")
print("See digits.png.")
