"""Real processes that are killed, run out of disk or share a cache, and a cluster that loses a worker."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from random import Random

import pytest
import torch
from safetensors.torch import load_file
from waiting import HANG, eventually

from captionlab import executor
from captionlab.engine.settings import Training
from captionlab.experiments.lab import Lab

pytestmark = pytest.mark.slow

WORK = """
import sys
from dataclasses import replace
import torch._dynamo  # the optimiser would import it later, and most kills would land there
from captionlab.experiments import runs
from captionlab.experiments.lab import Lab
run = Lab("smoke", "object_features").full("object_features")
run = replace(run, data=replace(run.data, photos=400), training=replace(run.training, epochs=5))
runs.scored_dataset(run)
print("ready", flush=True)
try:
    runs.perform(run)
except OSError as error:
    sys.exit(error.strerror)
"""


def start(cache, **options):
    environment = os.environ | {"CAPTIONLAB_CACHE": str(cache), "OMP_NUM_THREADS": "1", "TQDM_DISABLE": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", WORK], env=environment, **pipes, **options)


def finish(process):
    _, errors = process.communicate(timeout=HANG)
    assert process.returncode == 0, errors


def assert_same(cache, unbroken):
    for pattern in ("features/*/*/features.safetensors", "features/*/*/photos.json", "predictions/*/value.json"):
        ours, theirs = ([file.read_bytes() for file in sorted(folder.glob(pattern))] for folder in (cache, unbroken))
        assert ours == theirs != []
    ours, theirs = (load_file(*folder.glob("weights/*/weights.safetensors")) for folder in (cache, unbroken))
    torch.testing.assert_close(ours, theirs, atol=0, rtol=0)
    assert not [*cache.glob("weights/*/.*"), *cache.glob("features/*/*/.*")]  # no temporary file is left


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    finish(start(cache := tmp_path_factory.mktemp("unbroken")))
    return cache


def test_kills_during_extraction_and_training_change_nothing(unbroken, tmp_path):
    rng = Random(0)
    for sign in ("features/*/*/seal.json", "features/*/*/photos.json", *["weights/*/checkpoint.safetensors"] * 2):
        with start(tmp_path) as process:
            process.stdout.readline()
            while process.poll() is None and not any(tmp_path.glob(sign)):
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.4))
            process.kill()
    finish(start(tmp_path))
    assert_same(tmp_path, unbroken)


@pytest.mark.parametrize("during", ["extraction", "training"])
def test_a_write_that_fails_midway_loses_nothing(unbroken, tmp_path, during):
    """A limit on file sizes stands in for a full disk."""

    def restrict():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    if during == "training":
        shutil.copytree(unbroken / "features", tmp_path / "features")
    assert start(tmp_path, preexec_fn=restrict).communicate()[1].splitlines()[-1] == "File too large"
    assert not any(tmp_path.glob("weights/*/*.safetensors"))
    finish(start(tmp_path))
    assert_same(tmp_path, unbroken)


def test_two_commands_share_one_cache(unbroken, tmp_path):
    for process in [start(tmp_path), start(tmp_path)]:
        finish(process)
    assert_same(tmp_path, unbroken)


def test_two_workers_give_one_processs_results_though_one_is_killed(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")

    def submit():
        lab = Lab("demo", "object_features", seeds=3)
        return lab.run(replace(lab.system("mine", "nic"), training=Training(epochs=4)))

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    monkeypatch.setenv("CAPTIONLAB_CACHE", str(tmp_path / "alone"))
    alone = submit()
    torch.set_num_threads(threads)

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        workers = client.run(os.getpid)
        monkeypatch.setenv("CAPTIONLAB_CACHE", str(shared := tmp_path / "shared"))
        monkeypatch.setenv("CAPTIONLAB_SCHEDULER", cluster.scheduler_address)
        spread = submit()
        assert eventually(lambda: any(shared.glob("weights/*/checkpoint.safetensors")))
        busy = next(address for address, tasks in client.processing().items() if tasks)
        os.kill(workers[busy], signal.SIGKILL)
        assert [one.predictions for one in spread] == [one.predictions for one in alone]
        assert [one.curve[-1]["validation loss"] for one in spread] == [
            one.curve[-1]["validation loss"] for one in alone
        ]
        executor.executor().shutdown()
