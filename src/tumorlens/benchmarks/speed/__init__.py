"""Time every feature through each interface, beside a baseline, on simulated inputs."""
