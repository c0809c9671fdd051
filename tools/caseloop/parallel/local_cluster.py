"""A Dask cluster on this machine, as a program that prints its address and serves until it is killed."""

import os
import sys

_HOST = "127.0.0.1"


def _serve(folder: str) -> None:
    from distributed import LocalCluster

    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Dask serves HTTP even without a dashboard, and by default on every interface.
    with LocalCluster(  # type: ignore[no-untyped-call]
        host=_HOST,
        dashboard_address=f"{_HOST}:0",
        worker_dashboard_address=f"{_HOST}:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=folder,
        memory_limit=0,
    ) as cluster:
        print(cluster.scheduler_address, file=report, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    _serve(sys.argv[1])
