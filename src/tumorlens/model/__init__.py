"""What a user holds: a calibrated model and its folder."""
