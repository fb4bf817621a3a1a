"""PostgreSQL, Redis and S3 servers for tests and benchmarks, on free loopback ports."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import boto3
import psycopg
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.live import free_port, wait_for

# Debian keeps PostgreSQL's programs off the PATH.
ELSEWHERE = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)


def program(name):
    """Where a program is. Without it, the test is skipped."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *ELSEWHERE]))
    if found is None:
        pytest.skip(f"needs {name} on PATH")
    return found


class Service:
    """A process with a folder and a port of its own, which it keeps over a restart."""

    stop_with = signal.SIGKILL
    user = None

    def __init__(self):
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="shakeup-service-"))
        try:
            if self.user:
                shutil.chown(self.folder, self.user)
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log
            )

        def ready():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(OSError, psycopg.OperationalError, BotoCoreError, ClientError):
                self.probe()
                return True

        wait_for(ready, type(self).__name__)

    def probe(self):
        socket.create_connection(("127.0.0.1", self.port)).close()

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_with)
            self.process.wait(30)


class Postgres(Service):
    # An immediate shutdown: the next start recovers as from a crash.
    stop_with = signal.SIGQUIT
    # It refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    password = secrets.token_hex(16)

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        options = "--username=shakeup --pwfile=password --auth=scram-sha-256 --encoding=UTF8"
        subprocess.run(
            [program("initdb"), *options.split(), "--locale=C", "--no-sync", "data"],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def command(self):
        return [program("postgres"), "-Ddata", "-h127.0.0.1", f"-p{self.port}", "-k", ""]

    def url(self, database):
        return f"postgres://shakeup:{self.password}@127.0.0.1:{self.port}/{database}"

    def probe(self):
        psycopg.connect(self.url("postgres")).close()

    def new_database(self, name=None):
        name = name or f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Service):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return [program("redis-server"), *address, "--save", ""]


class S3(Service):
    """SeaweedFS, with two accounts: only the workers' opens the vault's bucket."""

    BUCKETS = ("shakeup-files", "shakeup-vault")

    def prepare(self):
        self.url = f"http://127.0.0.1:{self.port}"
        self.secrets = {"web": secrets.token_hex(16), "workers": secrets.token_hex(16)}
        rights = {
            "web": [f"{right}:{self.BUCKETS[0]}" for right in ("Read", "Write", "List")],
            "workers": ["Admin", "Read", "Write", "List"],
        }
        identities = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": key}]}
            | {"actions": rights[name]}
            for name, key in self.secrets.items()
        ]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))

    def command(self):
        ports = [
            f"-{part}.port{kind}={free_port()}"
            for part in ("master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        ports += [f"-s3.port={self.port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0"]
        options = (
            "server -s3 -dir=. -s3.config=s3.json -ip=127.0.0.1 -ip.bind=127.0.0.1 "
            "-master.peers=none -master.telemetry=false -master.volumeSizeLimitMB=16 "
            "-volume.max=100 -filer.localSocket=filer.sock -s3.localSocket=s3.sock"
        )
        return [program("weed"), *options.split(), *ports]

    def keys(self, account):
        return {"AWS_ACCESS_KEY_ID": account, "AWS_SECRET_ACCESS_KEY": self.secrets[account]}

    def settings(self):
        return {
            "SHAKEUP_S3_ENDPOINT": self.url,
            "SHAKEUP_S3_BUCKET": self.BUCKETS[0],
            "SHAKEUP_S3_VAULT_BUCKET": self.BUCKETS[1],
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def client(self, account="workers"):
        return boto3.client(
            "s3",
            endpoint_url=self.url,
            region_name="us-east-1",
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
            **{name.lower(): value for name, value in self.keys(account).items()},
        )

    def probe(self):
        super().probe()
        client = self.client()
        for bucket in self.BUCKETS:
            with suppress(ClientError):
                client.create_bucket(Bucket=bucket)
            client.put_object(Bucket=bucket, Key="probe", Body=b"ready")
            client.delete_object(Bucket=bucket, Key="probe")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def s3():
    with S3() as running:
        yield running
