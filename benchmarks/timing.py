"""Processor time, which other work on the machine disturbs far less than it does the clock."""

import resource
import statistics


def seconds(action, samples=1):
    """The median time of the programs that `action` starts and waits for, with their own children."""
    times = []
    for _ in range(samples):
        before = _spent()
        action()
        times.append(_spent() - before)
    return statistics.median(times)


def _spent():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
