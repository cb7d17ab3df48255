"""Splits, metrics, statistical tests and searches, shared by every method."""
