"""The Slurm recipe of docs/scaling.md, with scripts that stand in for `sbatch` and `scancel`."""

import os
import re
import shlex
import signal
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from waiting import HANG, eventually

from captionlab.errors import CaptionlabError
from captionlab.executor import Cluster
from captionlab.paths import PROJECT

[RECIPE] = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/scaling.md").read_text(encoding="utf-8"), re.DOTALL)

SBATCH = """
import pathlib, subprocess, sys
script, quiet = pathlib.Path(sys.argv[1]).read_text(), subprocess.DEVNULL
job = subprocess.Popen(["bash", "-c", script], stdout=quiet, stderr=quiet, start_new_session=True)
pathlib.Path(sys.argv[0]).with_name(f"{job.pid}.job").touch()
print("Submitted batch job", job.pid)
"""


class Napping(Exception):
    """The recipe has gone once round its loop."""


def test_a_scheduler_without_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CaptionlabError, match=r"pip install .*\[dask\]"):
        Cluster("tcp://127.0.0.1:1")


def test_conda_does_not_choose_the_build_of_pytorch():
    """It would choose by the login node, which has no GPU."""
    assert not re.search(r"^\s*- .*torch", (PROJECT / "environment.yml").read_text(), re.MULTILINE)


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """The recipe's cluster, on loopback and with one job, and a function that goes round the recipe's loop again."""
    dask_jobqueue, dask = pytest.importorskip("dask_jobqueue"), pytest.importorskip("dask")
    for name, code in {"sbatch": SBATCH, "scancel": ""}.items():
        (tmp_path / name).write_text(f"#!{sys.executable}\n{code}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    class OnLoopback(dask_jobqueue.SLURMCluster):
        def __init__(self, scheduler_options, worker_extra_args, **options):
            super().__init__(
                scheduler_options=scheduler_options | {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
                worker_extra_args=[*worker_extra_args, "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
                death_timeout=HANG,
                **options,
            )

    def nap(_):
        raise Napping

    def jobs():
        return {int(file.stem) for file in tmp_path.glob("*.job")}

    def go_round():
        with pytest.raises(Napping):
            exec(loop, names | {"time": SimpleNamespace(sleep=nap)})
        time.sleep(0.1)

    monkeypatch.setattr(dask_jobqueue, "SLURMCluster", OnLoopback)
    setup, loop = re.split(r"(?=^while )", RECIPE.replace("jobs=8", "jobs=1"), flags=re.MULTILINE)
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "0.1s"}):
        exec(setup, names := {})
        yield SimpleNamespace(cluster=names["cluster"], go_round=go_round, jobs=jobs)
        names["cluster"].close()
    for job in jobs():
        with suppress(ProcessLookupError):
            os.killpg(job, signal.SIGKILL)


@pytest.mark.slow
def test_a_job_asks_for_a_gpu_and_has_no_memory_limit_of_dasks(slurm):
    from distributed.cli.dask_worker import main

    *lines, command = slurm.cluster.job_script().strip().splitlines()
    assert {"#SBATCH --gres=gpu:1", "#SBATCH --cpus-per-task=8", "#SBATCH --mem=60G"} <= set(lines)
    options = main.make_context("worker", shlex.split(command)[3:]).params
    assert (options["memory_limit"], options["nthreads"]) == ("0", 1)


@pytest.mark.slow
def test_a_job_that_reaches_its_wall_time_is_replaced_and_its_task_is_done(slurm, tmp_path):
    def task(marker):
        if not marker.exists():
            marker.touch()
            time.sleep(HANG)
        return [os.environ.get(name) for name in ("CAPTIONLAB_DEVICE", "CAPTIONLAB_PRECISION", "OMP_NUM_THREADS")]

    with pytest.MonkeyPatch.context() as patch:
        slurm.go_round()
        patch.setenv("CAPTIONLAB_PRECISION", "bfloat16")
        executor = Cluster(slurm.cluster.scheduler_address)
        answer = executor.submit(task, tmp_path / "begun")
    assert eventually((tmp_path / "begun").exists)
    [first] = slurm.jobs()
    os.killpg(first, signal.SIGKILL)
    assert eventually(lambda: slurm.go_round() or answer.done())
    assert answer.result() == ["cuda", "bfloat16", "8"]
    assert len(slurm.jobs()) == 2
    executor.shutdown()
