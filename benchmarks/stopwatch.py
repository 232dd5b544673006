"""Run a command, and print its wall time in seconds and its peak memory in bytes as JSON.

This is a small process of its own because Linux starts a child's peak memory at its parent's,
and the benchmark holds whole tables. The peak is that of the command's largest process.
"""

import json
import subprocess
import sys
import time


def peak_bytes() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit


def main() -> int:
    start = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
    print(json.dumps({"seconds": time.perf_counter() - start, "peak_bytes": peak_bytes()}))
    return status


if __name__ == "__main__":
    sys.exit(main())
