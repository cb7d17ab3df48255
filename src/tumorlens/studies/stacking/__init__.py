"""The stacking paper's experiments."""
