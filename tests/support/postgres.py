"""A throwaway PostgreSQL server on loopback, which asks for a password."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.tools import system

PASSWORD = "made/up-4-tests"


@dataclass
class Server:
    port: int

    def url(self, database):
        return f"postgres://dev:{PASSWORD.replace('/', '%2F')}@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, database="postgres"):
        command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", self.url(database), "-c", statement]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()

    def databases(self):
        return self.sql("SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres'")


@contextmanager
def server():
    system("pg_ctlcluster", "postgresql")
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's own folders.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket() as probe:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            for path in (folder, f"{folder}/password"):
                shutil.chown(path, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

        def run(program, *args):
            command = [programs / program, "-D", "data", *args]
            subprocess.run(command, cwd=folder, user=user, env={"LC_ALL": "C"}, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "-U", "dev", "-A", "scram-sha-256", "--pwfile=password")
        probe.close()
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield Server(port)
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
