"""Public archives and the demo simulators."""
