"""R-GAT: a residual graph attention network over the words of each abstract."""
