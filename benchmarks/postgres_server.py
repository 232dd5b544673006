"""A throwaway PostgreSQL server on loopback, for the database tests and benchmark."""

import os
import secrets
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def find_programs() -> Path | None:
    """The folder of the server's programs. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


@contextmanager
def postgres_server(programs: Path) -> Iterator[str]:
    """Start a server with default settings, and give its URL with a password. All is removed afterwards."""
    # The server refuses to run as root.
    owner = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    password = secrets.token_hex(12)
    with TemporaryDirectory(dir="/tmp" if owner else None) as folder:  # root's own may be closed to others

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(Path(folder, "password"), owner)
        login = ["-U", "onefold", "-A", "scram-sha-256", "--pwfile", "password"]
        run("initdb", *login, "-E", "UTF8", "--no-locale", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f'-h 127.0.0.1 -p {port} -k ""')
        try:
            yield f"postgresql://onefold:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-w", "-m", "immediate")
