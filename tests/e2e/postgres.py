"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path
from urllib.parse import quote

import psycopg

PASSWORD = "tr0ub/dor@ 3%"


def programs():
    debian = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not (initdb := debian or shutil.which("initdb")):
        raise RuntimeError("PostgreSQL is not installed: use `make e2e`.")
    return Path(initdb).parent


class Server:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="failmem-postgres-"))
        (self.folder / "password").write_text(PASSWORD)
        self._options = {"cwd": self.folder}
        if os.geteuid() == 0:  # it refuses to run as root
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
            self._options["user"] = "nobody"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._process = None

    def __enter__(self):
        command = [programs() / "initdb", "-D", "data", "-U", "fleet", "-E", "UTF8", "--no-sync"]
        command += ["--no-locale", "--auth=scram-sha-256", "--pwfile=password"]
        subprocess.run(command, check=True, capture_output=True, **self._options)
        self.start()
        return self

    def __exit__(self, *exception):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        if self._process:
            return
        command = [programs() / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port)]
        command += ["-k", "", "-F"]  # no socket file; no fsync, which only a power cut needs
        with open(self.folder / "log", "ab") as log:
            self._process = subprocess.Popen(command, stderr=log, **self._options)
        give_up = time.monotonic() + 180
        while True:
            try:
                self.connect().close()
                return
            except psycopg.OperationalError as error:
                if self._process.poll() is not None or time.monotonic() > give_up:
                    raise RuntimeError((self.folder / "log").read_text()) from error
                time.sleep(0.05)

    def crash(self):
        """Stop with no checkpoint and no goodbye, so that the next start has to recover."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
            self._process = None

    def url(self, database="postgres", password=PASSWORD):
        return f"postgresql://fleet:{quote(password, safe='')}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres"):
        return psycopg.connect(self.url(database), autocommit=True)

    def create_database(self, name=None, template="template1"):
        name = name or f"db_{uuid.uuid4().hex}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def drop_database(self, name):
        with self.connect() as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
