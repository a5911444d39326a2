"""Install the wheel in a new environment outside the checkout, and use it as a new user would.

Usage: python scripts/check_wheel.py [FOLDER], where FOLDER keeps the environment afterwards.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import venv
import zipfile
from pathlib import Path
from urllib import request

ROOT = Path(__file__).parent.parent


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHONPATH", "AQLIB"))}

        def run(*command: str | Path, cwd: Path = folder) -> None:
            subprocess.run(command, cwd=cwd, env=clean, check=True)

        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT.resolve())
        [wheel] = folder.glob("*.whl")
        packed = {name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".ipynb")}
        notebooks = [path.relative_to(ROOT) for path in ROOT.glob("notebooks/**/*.ipynb")]
        assert packed == {f"aqlib/{n.as_posix()}" for n in notebooks if "checkpoint" not in n.name}

        environment = Path(sys.argv[1]).resolve() if sys.argv[1:] else folder / "env"
        venv.create(environment, with_pip=True)
        programs = environment / ("Scripts" if os.name == "nt" else "bin")
        run(programs / "python", "-m", "pip", "install", "-q", wheel)
        run(programs / "aqlib", "init", "study")
        run(programs / "aqlib", "run", cwd=folder / "study")
        run(programs / "aqlib", "sql", "select count(*) from pollutant_daily", cwd=folder / "study")
        check_jupyterlab(programs, folder / "study", clean)
    print("The wheel works.")


def check_jupyterlab(programs: Path, workspace: Path, variables: dict[str, str]) -> None:
    """Check that JupyterLab serves its page and a notebook, and that its kernel has aqlib."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    variables = variables | {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": str(workspace / ".j")}
    without_proxy = request.build_opener(request.ProxyHandler({}))

    def ask(path: str, body: bytes | None = None) -> bytes:
        address = f"http://127.0.0.1:{port}/{path}?token={token}"
        with without_proxy.open(address, body, timeout=60) as reply:
            return reply.read()

    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    options += ["--ServerApp.port_retries=0", "--log-level=ERROR"]
    with subprocess.Popen(
        [programs / "jupyter-lab", *options], cwd=workspace, env=variables
    ) as lab:
        try:
            deadline = time.monotonic() + 120
            while lab.poll() is None and time.monotonic() < deadline and not listens(port):
                time.sleep(0.2)
            assert b"JupyterLab" in ask("lab")
            assert b"aqlib.Step" in ask("api/contents/notebooks/00_start_here.ipynb")
            kernel = json.loads(ask("api/kernels", b"{}"))["id"]
            subprocess.run(
                [programs / "jupyter-run", "--existing", f"kernel-{kernel}.json"],
                input=b"import aqlib; assert len(aqlib.Workspace().table('pollutant_daily'))",
                env=variables,
                check=True,
                timeout=120,
            )
        finally:
            lab.terminate()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


if __name__ == "__main__":
    main()
