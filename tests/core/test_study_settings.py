import pytest

from tumorlens.studies.hpaae.settings import HpaaeStudy
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.studies.stacking.settings import StackingStudy


@pytest.mark.parametrize(
    ("study", "name", "given", "expected"),
    [
        (HpaaeStudy, "comparators", "paper+gcn", ["paper", "gcn"]),
        (HpaaeStudy, "comparators", "none", []),
        (HpaaeStudy, "noise", 0.5, [0.5]),
        (HpaaeStudy, "batches", "1+3", [1, 3]),
        (StackingStudy, "tasks", "all", ["all_types", "five_types", "shuffled_labels"]),
        (PdacStudy, "algorithms", "ridge+svm", ["ridge", "svm"]),
        (PdacStudy, "discovery", "a+b", "a+b"),
    ],
)
def test_a_list_can_be_given_without_commas(study, name, given, expected):
    assert getattr(study(**{name: given}), name) == expected


def test_simulated_data_shortens_only_what_the_user_left_alone():
    quick = HpaaeStudy(folds=7).for_data(simulated=True)
    assert (quick.folds, quick.seeds) == (7, 2)
