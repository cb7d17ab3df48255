"""Timing commands: python -m tumorlens.benchmarks NAME."""
