"""The recipe and the measurements of the shipped pan-cancer model."""
