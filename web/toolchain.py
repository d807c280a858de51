"""Installs Emscripten and the headers that the engine needs from conda-forge, into the folder that is named."""

import asyncio
import os
import sys

import rattler

PACKAGES = ["emscripten=4.0.9", "fast_float", "fmt", "libboost-headers", "nlohmann_json", "rapidjson"]


async def install(folder: str) -> None:
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1]))
    # Rattler's threads cannot be joined, and can crash an interpreter that shuts down under them.
    os._exit(0)
