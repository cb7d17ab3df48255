"""Readers of abstracts: tables, PubMed XML, MEDLINE and RIS."""
