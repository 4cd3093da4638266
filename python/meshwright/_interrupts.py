"""Letting Ctrl-C stop compiled code. src/runtime/run_under_way.h says which runs it stops."""

import _thread
import functools
import signal

from meshwright import _plugin


@functools.cache
def watch() -> None:
    # Unlike a `threading.Thread`, this is not among the threads that a program may list or join.
    _thread.start_new_thread(_serve, ())


def _serve() -> None:
    count, stops_runs = 0, False
    while True:
        count = _plugin.await_interrupt(count, stops_runs=stops_runs)
        # A program with a handler of its own decides for itself. A notebook has none between cells.
        handler = signal.getsignal(signal.SIGINT)
        stops_runs = handler is signal.default_int_handler or not callable(handler)
