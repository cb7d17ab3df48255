import pytest

from tumorlens.formats.expression import as_samples
from tumorlens.sources.simulator import simulate_cohort


@pytest.fixture(scope="session")
def small_cohort():
    """Simulated values and labels: four classes, normal tissue among them."""
    counts, labels = simulate_cohort(20, 150, types=("BRCA", "GBM", "KIRC", "NORMAL"), contamination=0.2)
    return as_samples(counts.T).values, labels
