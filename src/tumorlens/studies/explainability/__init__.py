"""The explanation of a finished model on a labelled cohort."""
