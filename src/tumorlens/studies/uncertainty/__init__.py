"""How conformal sets fare when a model moves to another cohort."""
