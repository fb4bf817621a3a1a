"""The two forms of deployment, as real processes that a drill can reach."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import threading
from contextlib import ExitStack, closing, suppress

import psutil

from tests.live import ROOT, Server, wait_for
from tests.services import Postgres, Redis, program


def family(process):
    """A process and its descendants."""
    with suppress(psutil.NoSuchProcess):
        leader = psutil.Process(process.pid)
        return [leader, *leader.children(recursive=True)]
    return []


def title_words(process):
    with suppress(psutil.Error):
        return re.split("[ @]", " ".join(process.cmdline()))
    return []


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class OneMachine(Server):
    """`shakeup-server serve`, on SQLite and the file broker."""

    def processes(self):
        return family(self.process)

    def parts(self, word):
        """The processes whose title has this word (web, live, bulk, runs or sweeper)."""
        return [process for process in self.processes()[1:] if word in title_words(process)]

    def part(self, word):
        """The supervisor's child with this word."""

        def found():
            children = psutil.Process(self.process.pid).children()
            return next((child for child in children if word in title_words(child)), None)

        return wait_for(found, word)

    def beating(self, role):
        with closing(self.database()) as database:
            query = "SELECT count(*) FROM competition_heartbeat WHERE role = ?"
            return database.execute(query, [role]).fetchone()[0]

    def crash(self):
        kill(self.processes())
        self.process.wait()
        self.start()


def compose_file(folder, variables, *, for_workers=None):
    """What Docker Compose makes of the project's file, beside these .env files."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "docker-compose.yml", folder)
    for name, lines in ((".env", variables), (".env.workers", for_workers or {})):
        (folder / name).write_text("".join(f"{key}={value}\n" for key, value in lines.items()))
    return subprocess.run(
        [program("docker-compose"), "--profile=*", "config", "--format=json"],
        cwd=folder,
        env={"HOME": str(folder)},
        capture_output=True,
        text=True,
    )


class Compose(Server):
    """The compose file's commands and environment as plain processes, restarted as Docker would.

    Each service has a data folder of its own, which holds only the volumes that it mounts.
    Only addresses are replaced, by loopback ones.
    """

    RUNNING = ("web", "worker", "bulk", "sweeper")

    def __init__(self, folder, *, env=None, for_workers=None, workers=1):
        super().__init__(folder)
        self.postgres, self.redis = Postgres(), Redis()
        given = {"POSTGRES_PASSWORD": Postgres.password, "SHAKEUP_SECRET_KEY": secrets.token_hex()}
        described = compose_file(self.folder, given | (env or {}), for_workers=for_workers)
        assert described.returncode == 0, described.stderr
        self.services = json.loads(described.stdout)["services"]
        self.names = [*self.RUNNING, *(f"worker-{n}" for n in range(1, workers))]
        self.inherited, self.running = self.env, {}
        self.keeping, self.stopping = threading.Lock(), threading.Event()
        self.cleanup = ExitStack()

    def environment(self, name):
        service = self.services[name.partition("-")[0]]
        data = self.folder / name
        data.mkdir(exist_ok=True)
        for mount in service.get("volumes", []):
            link = data / mount["target"].removeprefix("/data/")
            if mount["type"] == "volume" and not link.exists():
                (self.folder / "volumes" / mount["source"]).mkdir(parents=True, exist_ok=True)
                link.symlink_to(self.folder / "volumes" / mount["source"])
        own = dict(service["environment"])
        for variable, inside, here in (
            ("DATABASE_URL", "postgres:5432", f"127.0.0.1:{self.postgres.port}"),
            ("REDIS_URL", "redis:6379", f"127.0.0.1:{self.redis.port}"),
            ("SHAKEUP_DATA_DIR", "/data", str(data)),
        ):
            assert inside in own[variable]
            own[variable] = own[variable].replace(inside, here)
        return self.inherited | own

    def spawn(self, name, command=None):
        entry, *arguments = command or self.services[name.partition("-")[0]]["command"]
        assert entry == "shakeup-server"
        local = {"0.0.0.0": "127.0.0.1", "8000": str(self.port)}
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [*self.command, *(local.get(word, word) for word in arguments)],
                env=self.environment(name),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def start(self, *, restore=None):
        try:
            self.cleanup.enter_context(self.postgres)
            self.cleanup.enter_context(self.redis)
            self.postgres.new_database(self.services["postgres"]["environment"]["POSTGRES_USER"])
            self.env = self.environment("tools")
            assert self.spawn("setup").wait() == 0, self.log
            if restore:
                self.run("restore", restore)
            self.running = {name: self.spawn(name) for name in self.names}
            threading.Thread(target=self._keep_running, daemon=True).start()
            self.process = self.running["web"]
            wait_for(self._answers, "the web server")
        except BaseException:
            self.stop()
            raise
        return self

    def _keep_running(self):
        while not self.stopping.wait(0.2):
            with self.keeping:
                for name, process in self.running.items():
                    if process.poll() is not None:
                        self._end(process)
                        self.running[name] = self.spawn(name)

    def _end(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self):
        self.stopping.set()
        with self.keeping:
            while self.running:
                self._end(self.running.popitem()[1])
        self.cleanup.close()

    def processes(self):
        return [member for process in self.running.values() for member in family(process)]

    def parts(self, word):
        return family(self.part(word))

    def part(self, word):
        process = wait_for(lambda: family(self.running[{"live": "worker"}.get(word, word)]), word)
        return process[0]

    def crash(self):
        with self.keeping:
            kill(self.processes())
            for service in (self.postgres, self.redis):
                service.stop()
                service.start()


FORMS = {"one-machine": OneMachine, "compose": Compose}
