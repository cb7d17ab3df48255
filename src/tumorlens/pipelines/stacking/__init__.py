"""The transformer stacking ensemble and its study."""
