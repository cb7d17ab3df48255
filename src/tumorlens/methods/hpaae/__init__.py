"""H-PAAE: the pathway-masked hierarchical attention autoencoder."""
