"""Installs a conda-forge package into a folder, without conda.

It is run as a script, so that the solver's memory and event loop stay out of the kit's process.
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def install_package(spec: str, prefix: str) -> None:
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_package(*sys.argv[1:]))
    os._exit(0)  # on a busy machine, the solver's threads can crash the interpreter as it shuts down
