"""Worker processes for tournaments and training, on this machine or on a Dask cluster."""
