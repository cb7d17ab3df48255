"""Read the user's files, or simulate the demo cohort."""
