"""Fit and measure the shipped pan-cancer model."""
