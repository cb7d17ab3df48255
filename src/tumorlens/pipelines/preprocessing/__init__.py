"""Join labels, split by patient and normalise."""
