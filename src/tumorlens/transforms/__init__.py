"""Fitted preprocessing, augmentation and feature selection."""
