"""pip, unable to start another process.

`--only-binary` does not cover a source that a wheel asks for by its address, and pip would run that
source's build script. It runs every such script in a process of its own.
"""

import runpy
import sys

REFUSAL = "only wheels are installed"


def _refuse_processes(event: str, arguments: tuple[object, ...]) -> None:
    if event in ("subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.system"):
        raise PermissionError(REFUSAL)


if __name__ == "__main__":
    sys.addaudithook(_refuse_processes)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
