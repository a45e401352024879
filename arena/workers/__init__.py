"""Worker processes for tournaments and training, on this machine or on a Dask cluster.

`roles` says what a worker does, and `local` and `remote` find it a place. Either way it is the
same `worker` process. On a cluster, a `post` inside each Dask worker starts it and relays to it.
"""
