"""A process of the pool. It reads requests from its input, and answers each with one byte."""

import logging
import os
import pickle
import signal
import sys
import traceback
import warnings
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from spotwise.errors import SpotwiseError
from spotwise.steps.logs import error_line, log_to_stderr
from spotwise.workflow.job import Request, run_and_record


def serve() -> None:
    # On Ctrl-C a worker ends at once and in silence. The run clears up after it.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    replies, screen = os.dup(1), logging.StreamHandler(os.fdopen(os.dup(2), "w"))
    os.dup2(2, 1)
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=[requests], daemon=True).start()
    log_to_stderr()
    while True:
        request = pickle.loads(requests.get())
        if request.aloud:
            logging.getLogger().addHandler(screen)
        succeeded = _run(request)
        logging.getLogger().removeHandler(screen)
        os.write(replies, bytes([succeeded]))


def _listen(requests: SimpleQueue[bytes]) -> None:
    """Pass requests on. The pipe closes when the run ends or is killed, and any job ends too."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _run(request: Request) -> bool:
    with request.log.open("wb") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    try:
        # Python would show a warning only in the first job that gives it.
        with warnings.catch_warnings():
            run_and_record(request)
    except (SpotwiseError, OSError) as error:
        problem = error_line(error)
    except Exception:
        problem = traceback.format_exc()
    else:
        return True
    with suppress(OSError):  # The disk may be full.
        os.write(2, f"{problem}\n".encode(errors="backslashreplace"))
    return False


if __name__ == "__main__":
    serve()
