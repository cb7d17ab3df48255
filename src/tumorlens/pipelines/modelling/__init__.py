"""The fit, calibrate and save steps that end every method's pipeline."""
