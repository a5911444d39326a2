"""Call a function in a helper process, for native code that bad input can crash or hang.

This is no process pool, because those cannot start inside a Dask worker or an unguarded script.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

Result = TypeVar("Result")
SECONDS_PER_CALL = 120
# By process, since a forked child must not share its parent's helpers.
_idle: dict[int, list["subprocess.Popen[bytes]"]] = defaultdict(list)


class Crash(Exception):
    """The call ended its process, or took too long."""


def call(function: Callable[..., Result], *arguments: object) -> Result:
    """Return `function(*arguments)`, or raise what it raised. A helper serves until it fails."""
    helper = _helper()
    assert helper.stdin and helper.stdout
    try:
        try:
            pickle.dump((function, arguments, SECONDS_PER_CALL), helper.stdin)
            helper.stdin.flush()
            result: Result | Exception = pickle.load(helper.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise Crash from None
        if isinstance(result, Exception):
            raise result
    except BaseException:
        _end(helper)
        raise
    _idle[os.getpid()].append(helper)
    return result


def _helper() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (helper := _idle[os.getpid()].pop()).poll() is not None:
            _end(helper)
        return helper
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def _end(helper: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), helper:
        helper.kill()


@atexit.register
def _end_all() -> None:
    for helper in _idle[os.getpid()]:
        _end(helper)


def _serve() -> None:
    """Answer calls until the caller's end of the pipe closes, as it does when the caller dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the replies.
    calls = os.fdopen(0, "rb")
    while calls.peek(1):
        function, arguments, seconds = pickle.load(calls)
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            result: Any = function(*arguments)
        except Exception as error:
            result = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(result, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
