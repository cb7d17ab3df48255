"""Readers for expression files, sample tables and abstracts."""
