"""PDAC subtypes: the cohorts, the model and its study."""
