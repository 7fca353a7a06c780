"""Start a worker of the pool. Both settings are made before the libraries are imported."""

import gc
import signal

# On Ctrl-C a worker ends at once and in silence. The run clears up after it.
if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
# The libraries' many objects live to the end, so searching them for garbage only takes time.
gc.set_threshold(200_000)

from spotwise.workflow.worker import serve  # noqa: E402

serve()
