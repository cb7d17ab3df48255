"""Train and study R-GAT on a corpus of abstracts."""
