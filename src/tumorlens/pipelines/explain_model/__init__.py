"""The explainability study of a stored model, on the user's labelled samples."""
