import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from training.evaluation.metrics import confusion, pixel_scores
from training.evaluation.scoring import item_scores
from wrackline.detection.alerts import Alert


def scored(labels, classes):
    return pixel_scores(confusion(np.array(labels, np.uint8), np.array(classes, np.uint8)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 6)), max_size=60))
def test_scores_agree_with_scikit_learn(pairs):
    labels, classes = np.array([(1, 1), (9, 0), *pairs]).T
    scores, truth = scored(labels, classes), np.where(labels < 7, labels, 0)
    assert scores.kappa == pytest.approx(metrics.cohen_kappa_score(truth > 0, classes > 0))
    assert scores.mcc == pytest.approx(metrics.matthews_corrcoef(truth > 0, classes > 0))
    assert scores.precision == pytest.approx(metrics.precision_score(truth > 0, classes > 0))
    assert scores.recall == pytest.approx(metrics.recall_score(truth > 0, classes > 0))
    assert scores.overall_accuracy == pytest.approx(metrics.accuracy_score(truth, classes))
    assert scores.average_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, classes))
    assert scores.confusion == metrics.confusion_matrix(truth, classes, labels=range(7)).tolist()


def test_unlabelled_and_unusable_pixels_do_not_count():
    assert scored([1, 9, 0, 1], [1, 0, 4, 255]) == scored([1, 9], [1, 0])


def test_a_class_that_is_not_there_has_no_score():
    assert scored([1, 9, 9], [1, 2, 0]).polymers["PE"].kappa is None
    assert scored([9, 9], [1, 0]).kappa is None
    only_plastic = scored([1, 1], [1, 0])
    assert (only_plastic.kappa, only_plastic.recall) == (None, 0.5)


def test_naming_a_polymer_in_an_unsorted_heap_is_not_held_against_it():
    assert scored([1, 6, 9], [1, 1, 0]).polymers["PET"].kappa == 1


def test_items_and_false_alerts():
    labels = np.array([[1, 1, 2, 2, 9, 1, 9, 8, 8, 0, 0]], np.uint8)
    classes = np.array([[0, 3, 0, 0, 0, 255, 0, 4, 4, 0, 4]], np.uint8)
    alerts = [
        Alert(id=first, polymer="PP", confidence=1, line=0, sample=first, box=(0, first, 0, last), pixels=1)
        for first, last in ((1, 1), (7, 8), (10, 10))
    ]
    scores = item_scores(labels, classes, alerts)
    assert (scores.labelled, scores.found, scores.false_alerts, scores.unjudged_alerts) == (3, 1, 1, 1)
