"""Read files in a child process that is ended if it takes too much memory or time."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil
import pytest

CHILD = """
import json, sys
import aqlib
from aqlib import air, grain, instruments, io, outages, weather
for path in sys.argv[2:]:
    try:
        exec(sys.argv[1])
    except aqlib.InputError as error:
        print(json.dumps(str(error)), flush=True)
    else:
        print('""', flush=True)
"""


def refusals(code, *paths, megabytes=1000, cpu_seconds=20):
    """Run `code`, such as "air.read(path)", on each path, and return each InputError's message.

    An accepted file gives "". The time is CPU time, so that a busy machine fails no test.
    """
    with tempfile.TemporaryFile() as output:
        child = psutil.Popen(
            [sys.executable, "-c", CHILD, code, *paths], stdout=output, stderr=subprocess.STDOUT
        )
        excess = None
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                if child.memory_info().rss > megabytes << 20:
                    excess = f"{megabytes} MB"
                elif sum(child.cpu_times()[:2]) > cpu_seconds:
                    excess = f"{cpu_seconds} s"
                if excess:
                    child.kill()
            time.sleep(0.01)
        output.seek(0)
        lines = output.read().decode(errors="replace").splitlines()
    messages = [json.loads(line) for line in lines if line.startswith('"')]
    if len(messages) < len(paths):
        cause = f"took over {excess}" if excess else "\n".join(lines[len(messages) :])
        pytest.fail(f"{paths[len(messages)]}: {cause}")
    return messages
