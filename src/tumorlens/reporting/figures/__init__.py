"""Figures for study reports, as matplotlib `Figure` objects."""
