"""Kedro hooks, one job each."""
