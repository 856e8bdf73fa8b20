"""Draws ks.png, beside this file."""

from pathlib import Path

from matplotlib import pyplot
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

from exactboost import ExactBoostClassifier, plot

X, y = make_classification(
    8000, 10, n_informative=6, weights=[0.85], class_sep=0.6, flip_y=0.08, random_state=0
)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
model = ExactBoostClassifier("ks", random_state=0).fit(X_train, y_train)

figure, ax = pyplot.subplots(figsize=(5.6, 3.6), layout="constrained")
plot.ks(y_test, model.decision_function(X_test), ax=ax)
ax.set_title("Held-out rows of generated data")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
