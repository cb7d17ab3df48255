"""The transformer stacking ensemble."""
