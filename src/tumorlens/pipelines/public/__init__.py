"""Downloads from the public archives, which stand in for the demo data under ``--env public``."""
