"""A made-up corpus in the paper's four classes, for the demo. It measures nothing about real abstracts."""

import numpy as np
import pandas as pd

from tumorlens.formats.abstracts.read import abstracts_table
from tumorlens.formats.abstracts.records import Record

# For each class: diseases, markers, treatments and tests.
TOPICS = {
    "Colon_Cancer": (
        "colon cancer, colorectal carcinoma, sigmoid adenocarcinoma, Lynch syndrome, advanced adenoma",
        "APC, KRAS, BRAF, MLH1, microsatellite instability, carcinoembryonic antigen",
        "oxaliplatin, fluorouracil, cetuximab, hemicolectomy, polypectomy",
        "colonoscopy, faecal immunochemical testing, computed tomography",
    ),
    "Generic": (
        "type 2 diabetes, heart failure, rheumatoid arthritis, chronic kidney disease, sepsis",
        "HbA1c, troponin, C-reactive protein, creatinine, interleukin 6, lactate",
        "metformin, exercise training, methotrexate, dialysis, antibiotics",
        "echocardiography, blood culture, ultrasound",
    ),
    "Lung_Cancer": (
        "lung cancer, non-small cell lung carcinoma, pulmonary adenocarcinoma, bronchial carcinoma",
        "EGFR, ALK, KRAS, PD-L1, tobacco exposure, STK11",
        "osimertinib, pembrolizumab, cisplatin, lobectomy, stereotactic radiotherapy",
        "bronchoscopy, sputum cytology, computed tomography",
    ),
    "Thyroid_Cancer": (
        "thyroid cancer, papillary thyroid carcinoma, medullary carcinoma, follicular carcinoma",
        "BRAF, RET, thyroglobulin, calcitonin, TERT, thyrotropin",
        "radioiodine, lenvatinib, thyroidectomy, neck dissection, lobectomy",
        "fine-needle aspiration, scintigraphy, ultrasound",
    ),
}
VAGUE = ("advanced disease", "this biomarker", "standard treatment", "routine imaging")
TITLES = (
    "{1} and outcome in {0}",
    "A trial of {2} for {0}",
    "The value of {3} in {0}",
    "Predicting response to {2}",
)
SENTENCES = (
    "The burden of {0} is rising in many countries.",
    "We enrolled {n} patients with {0} at {k} hospitals.",
    "Each participant underwent {3} before {2}.",
    "Tissue and blood were assessed for {1}.",
    "Median follow-up was {k} years.",
    "Survival after {2} differed according to {1}.",
    "Adverse events led {k} patients to withdraw.",
    "Findings on {3} agreed with the final diagnosis.",
    "Larger studies should test whether {1} can guide care.",
)
# Terms are often vague or borrowed from another class, so that some calls are in doubt.
VAGUE_SHARE, BORROWED_SHARE = 0.3, 0.15


def simulate_abstracts(per_class: int = 60, seed: int = 0) -> pd.DataFrame:
    """A table as ``read_abstracts`` gives it. Each id and title says "simulated"."""
    rng = np.random.default_rng(seed)

    def fill(template: str, label: str) -> str:
        topic = TOPICS[rng.choice(list(TOPICS)) if rng.random() < BORROWED_SHARE else label]
        terms = [
            vague if rng.random() < VAGUE_SHARE else rng.choice(choices.split(", "))
            for vague, choices in zip(VAGUE, topic, strict=True)
        ]
        sentence = template.format(*terms, n=rng.integers(40, 900), k=rng.integers(2, 12))
        return sentence[0].upper() + sentence[1:]

    records = []
    for number, label in enumerate(list(TOPICS) * per_class, 1):
        title = f"{fill(TITLES[rng.integers(len(TITLES))], label)} (simulated study {number})."
        chosen = np.sort(rng.choice(len(SENTENCES), rng.integers(4, 8), replace=False))
        abstract = " ".join(fill(SENTENCES[at], label) for at in chosen)
        records.append(Record(f"simulated-{number:04d}", title, abstract, label))
    return abstracts_table(records)
