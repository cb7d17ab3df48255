"""Score new samples with a stored model."""
