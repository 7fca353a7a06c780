"""Snakemake's command line as `spotwise run` starts it: with no limit on the jobs a second.

While a limit is set, Snakemake gains a timer with each finished job and stops none. After a
thousand jobs they take a whole core. Its API takes None for no limit, but its flag cannot say so.
"""

import gc
import sys

from snakemake.cli import args_to_api, parse_args
from snakemake.exceptions import print_exception


def launch() -> bool:
    """Whether the run succeeded."""
    gc.set_threshold(200_000)  # Planning makes many objects and little garbage.
    sys.argv[0] = "snakemake"  # For its messages on a wrong flag.
    parser, arguments = parse_args(sys.argv[1:])
    limit = arguments.max_jobs_per_timespan
    if (limit.max_jobs, limit.timespan) == (100, 1):  # The default, and so not the user's choice.
        arguments.max_jobs_per_timespan = None
    return bool(args_to_api(arguments, parser))


if __name__ == "__main__":
    try:
        sys.exit(not launch())
    except Exception as error:  # As Snakemake's own entry point does.
        print_exception(error)
        sys.exit(1)
