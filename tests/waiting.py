"""Waiting for what must happen, with no test's result left to the machine's speed."""

import time

import psutil

HANG = 1800
"""Seconds after which a step has hung and is not merely slow. The longest takes under a minute on an idle core."""


def eventually(condition):
    """Whether `condition()` comes true."""
    for _ in range(HANG * 100):  # counted in naps, so time without the CPU does not count
        if condition():
            return True
        time.sleep(0.01)
    return False


def has_ended(process_id):
    def ended():
        try:
            return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return eventually(ended)
