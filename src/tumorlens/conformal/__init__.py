"""Prediction sets and probability calibration."""
