"""Start a worker of the pool."""

import gc
import signal

# On Ctrl-C a worker ends at once and in silence. The run clears up after it.
on_interrupt = (
    signal.SIG_IGN if signal.getsignal(signal.SIGINT) == signal.SIG_IGN else signal.SIG_DFL
)
signal.signal(signal.SIGINT, on_interrupt)
# The libraries' many objects live to the end, so searching them for garbage only takes time.
gc.set_threshold(200_000)

from spotwise.workflow.worker import serve  # noqa: E402

signal.signal(signal.SIGINT, on_interrupt)  # Importing polars has replaced it.
serve()
