"""Gene identifiers, lengths and gene sets, from tables bundled with the package."""
