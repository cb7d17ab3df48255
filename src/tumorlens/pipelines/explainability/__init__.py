"""What the finished H-PAAE, stacking and PDAC models rely on."""
