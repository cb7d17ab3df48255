"""The H-PAAE model and its study."""
