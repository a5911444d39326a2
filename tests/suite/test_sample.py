"""The whole suite on its sample: the pages in a browser, and the same tables on a cluster."""

import os
import re
import threading
import time
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

from aqlib.report.site import SYNTHETIC_NOTICE

ELSEWHERE = {
    "TZ": "Pacific/Kiritimati",
    "LC_ALL": "C",
    "OMP_NUM_THREADS": "1",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
}


@pytest.fixture(scope="module")
def sample(tmp_path_factory, run_all):
    folder = tmp_path_factory.mktemp("sample")
    (folder / "config.yaml").touch()
    result = run_all(folder)
    assert result.returncode == 0, result.stderr
    return folder


def test_every_page_is_whole_offline_and_labelled(sample, read_report):
    pages = read_report(sample)
    assert {"air", "instruments", "outages", "grain"} <= {name.split("_")[0] for name in pages}
    assert all(SYNTHETIC_NOTICE in text for text, _ in pages.values())
    assert sum(n_figures for _, n_figures in pages.values()) > 30
    for name, (text, _) in pages.items():
        assert not re.search(
            r"\b(nan|NaT|None)\b(?! of| is| was| has| had)|<NA>|\\mathdefault", text
        ), name
        assert str(Path.home() / "x")[:-1] not in text


def test_the_sample_stays_out_of_the_user_s_folders_and_a_rerun_runs_nothing(sample, run_all):
    assert {path.name for path in (sample / "data").glob("[!.]*")} == {"sample"}
    assert " ran " not in run_all(sample).stdout


def test_a_cluster_that_loses_a_worker_in_another_locale_gives_the_same_tables(
    sample, workspace, run_all, tables_of, differing
):
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        victim, pid = next(iter(client.run(os.getpid).items()))
        is_over, killed = threading.Event(), []

        def kill_when_busy():
            while not (is_over.is_set() or killed):
                if cluster.scheduler.workers[victim].processing:
                    psutil.Process(pid).kill()
                    killed.append(pid)
                time.sleep(0.005)

        killer = threading.Thread(target=kill_when_busy)
        killer.start()
        result = run_all(workspace, "--scheduler", cluster.scheduler_address, env=ELSEWHERE)
        is_over.set()
        killer.join()
    assert result.returncode == 0, result.stderr
    assert killed
    assert differing(workspace, tables_of(sample)) == []
