"""The experiments of the H-PAAE paper, for any labelled cohort."""
