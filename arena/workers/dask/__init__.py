"""Workers on a Dask cluster, where a relay in each Dask worker starts the usual processes."""
