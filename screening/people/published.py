"""The approaches published for the Enron table, each fitted and tuned inside a training part."""

import warnings

import numpy as np
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from reports.metrics import Scores
from screening.splits import Predictions, Split, stratified

MOST_FOR_SVM = 5000
"""Its cost grows with the square of the rows, so it learns from a sample of a larger table."""


def predict_published(matrix: Scores, split: Split, seed: int) -> dict[str, Predictions]:
    train, labels, test = matrix[split.train], split.known[split.train], matrix[split.test]
    width = min(train.shape)

    def tuned_tree() -> GridSearchCV:
        return GridSearchCV(
            DecisionTreeClassifier(random_state=seed),
            {"min_samples_split": [2, 10, 20], "class_weight": [None, "balanced"]},
            scoring="f1",
            cv=[(fold.train, fold.test) for fold in stratified(labels, 3, 3, seed)],
        )

    chooser = DecisionTreeClassifier(class_weight="balanced", random_state=seed)
    approaches = {
        "pca_tuned_tree": make_pipeline(
            MinMaxScaler(), PCA(min(10, width)), SelectKBest(k=min(5, width)), tuned_tree()
        ),
        "depth_7_tree": make_pipeline(
            SelectKBest(k=min(7, width)), DecisionTreeClassifier(max_depth=7, random_state=seed)
        ),
        "six_feature_tree": make_pipeline(
            SelectFromModel(chooser, threshold=-np.inf, max_features=min(6, width)), tuned_tree()
        ),
        "naive_bayes": make_pipeline(StandardScaler(), SelectKBest(k=min(7, width)), GaussianNB()),
        "random_forest": RandomForestClassifier(
            50, min_samples_leaf=3, class_weight="balanced", random_state=seed
        ),
    }
    # A column that is constant in this training part is no fault, though scikit-learn warns of it.
    with warnings.catch_warnings(action="ignore"):
        predictions = {
            name: Predictions(np.nan_to_num(approach.fit(train, labels).predict_proba(test)[:, 1]))
            for name, approach in approaches.items()
        }
    sample = next(stratified(labels, len(labels) // MOST_FOR_SVM + 1, 1, seed)).test
    svm = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
    margins = svm.fit(train[sample], labels[sample]).decision_function(test)
    return predictions | {"svm": Predictions(expit(margins))}
