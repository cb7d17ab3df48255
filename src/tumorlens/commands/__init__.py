"""The tumorlens entry point."""
