"""Where calls run: in place, on threads, on local processes or on Dask."""
