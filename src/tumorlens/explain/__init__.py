"""Attributions, their consensus, and gene-set enrichment beside its nulls."""
