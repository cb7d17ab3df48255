"""A linear classifier trained under noise and gene dropout: the method of the shipped pan-cancer model."""
