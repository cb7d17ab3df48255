"""The R-GAT paper's experiments: ablations and classical, neural and transformer baselines."""
