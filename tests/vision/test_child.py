"""A function in a process of its own: its answers, its errors, and its end."""

import gc
import os
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest
from waiting import has_ended

from captionlab.errors import CaptionlabError
from captionlab.vision.child import Child


def evaluator(**environment):
    """A child that evaluates the Python expressions that it is sent."""
    return Child("the evaluator", partial(eval, "lambda text: eval(text, {})"), environment)


def test_answers_come_from_another_process_whatever_it_prints():
    child = evaluator(GREETING="hello")
    assert child("print('noise', flush=True) or __import__('os').environ['GREETING']") == "hello"
    assert child("__import__('os').getpid()") == child.process.pid != os.getpid()
    assert "GREETING" not in os.environ
    pid = child.process.pid
    del child
    gc.collect()
    assert not psutil.pid_exists(pid)


def test_an_error_there_is_one_line_here():
    with pytest.raises(CaptionlabError, match=r"^the evaluator failed: ValueError: two lines$"):
        evaluator()("exec('raise ValueError(\"two\\\\nlines\")')")


def test_a_dead_child_is_an_error_and_the_next_call_starts_another():
    child = evaluator()
    child("print('last words', flush=True)")
    child.process.kill()
    child.process.wait()
    with pytest.raises(CaptionlabError, match=r"the evaluator died with status -9.*last words"):
        child("1")
    assert child("2") == 2


def test_an_interrupted_call_leaves_no_answer_for_the_next(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    child = evaluator()
    with pytest.raises(KeyboardInterrupt):
        child(f"__import__('os').kill({os.getpid()}, {signal.SIGINT:d}) or __import__('time').sleep(30) or 'stale'")
    assert child("'fresh'") == "fresh"


def test_a_killed_parent_leaves_no_child():
    script = """
import functools, os
from captionlab.vision.child import Child
child = Child("abs", functools.partial(eval, "abs"), {})
child(-1)
print(child.process.pid, flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        orphan = int(parent.stdout.readline())
        parent.kill()
    assert has_ended(orphan)
