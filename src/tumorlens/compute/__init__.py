"""Where work runs: this process, local cores or a Dask cluster."""
