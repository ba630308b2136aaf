"""One process of a Dask cluster that keeps to 127.0.0.1: `scheduler`, `worker` or `qvalidate`."""

import asyncio
import sys

import distributed

LOCAL = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def _no_discovery(*_, **__):
    assert sys.argv[1] != "qvalidate", "the client must not look for an address"
    return "127.0.0.1"


# A worker asks for its address even when it is given one. A nanny's child runs this line too.
distributed.utils._get_ip = _no_discovery


async def serve(role, address=None):
    if role == "scheduler":
        node = distributed.Scheduler(port=0, **LOCAL)
    else:
        node = distributed.Nanny(address, nthreads=1, local_directory=".", **LOCAL)
    async with node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    if sys.argv[1] == "qvalidate":
        from qvalidate.cli.main import cli

        cli(sys.argv[2:])
    asyncio.run(serve(*sys.argv[1:]))
