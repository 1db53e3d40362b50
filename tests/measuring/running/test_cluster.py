import os
import signal
import socket
import sys
import threading
import time
import types
from collections import Counter

import distributed
import joblib
import numpy as np
import psutil
import pytest
import sklearn
from sklearn.tree import DecisionTreeClassifier

import dataworth as dw
from support.commands import refusal, run
from support.dask_cluster import LoopbackCluster
from support.measuring import QUICK, blobs, customers, needing_pandas_output


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    yield from _cluster_in(tmp_path_factory.mktemp("dask"))


@pytest.fixture
def empty_cluster(tmp_path):
    yield from _cluster_in(tmp_path)


def _cluster_in(folder):
    cluster = LoopbackCluster(folder)
    try:
        cluster.connect()
        yield cluster
    finally:
        cluster.stop()


def scale_connection_timeouts(monkeypatch, factor):
    def scale(method, keyword):
        original = getattr(distributed.Client, method)

        def scaled(self, *arguments, **options):
            if isinstance(options.get(keyword), float):
                options[keyword] *= factor
            return original(self, *arguments, **options)

        monkeypatch.setattr(distributed.Client, method, scaled)

    scale("__init__", "timeout")
    scale("start", "callback_timeout")


@pytest.fixture
def cluster(started, monkeypatch):
    # The machine may be busy with other tests.
    scale_connection_timeouts(monkeypatch, 15)
    started.ensure_workers(2)
    return started


@pytest.fixture
def forbid_local_fits(monkeypatch):
    """Local fits go through joblib. A forest's own trees use a subclass of its `Parallel`."""
    original = joblib.Parallel.__call__

    def guarded(self, tasks):
        assert type(self) is not joblib.Parallel, "a fit ran locally"
        return original(self, tasks)

    return lambda: monkeypatch.setattr(joblib.Parallel, "__call__", guarded)


def assert_same_errors(remote, local):
    assert remote.failures == local.failures == ()
    for field in ("n", "split", "error", "train_error"):
        np.testing.assert_array_equal(getattr(remote, field), getattr(local, field))


def test_the_test_cluster_listens_on_loopback_alone(cluster):
    processes = [psutil.Process(each.pid) for each in (cluster.scheduler, *cluster.workers)]
    assert {link.laddr.ip for each in processes for link in each.net_connections()} == {"127.0.0.1"}


def test_scikit_learns_settings_reach_the_workers(cluster):
    model, X, y = needing_pandas_output()
    with sklearn.config_context(transform_output="pandas"):
        remote = dw.measure(model, X, y, scheduler=cluster.client, **QUICK)
        assert_same_errors(remote, dw.measure(model, X, y, **QUICK))


def test_the_guard_against_local_fits_notices_one(forbid_local_fits):
    forbid_local_fits()
    with pytest.raises(AssertionError, match="a fit ran locally"):
        dw.measure("tree", *blobs(), **QUICK)


def test_joblibs_backend_gives_the_errors_of_a_local_run(cluster, forbid_local_fits):
    local = dw.measure("tree", customers(), "label", **QUICK)
    forbid_local_fits()
    with joblib.parallel_config(backend="dask", client=cluster.client):
        assert_same_errors(dw.measure("tree", customers(), "label", **QUICK), local)
    assert cluster.client.status == "running"


def test_the_backends_options_reach_each_fit(cluster):
    address, pid = min(cluster.client.run(os.getpid).items())
    with joblib.parallel_config(backend="dask", client=cluster.client, workers=[address]):
        curve = dw.measure(lambda train, test: os.getpid(), np.zeros(50), metric="pid", n_jobs=1, **QUICK)
    assert set(curve.error) == {pid}


def test_the_command_trains_an_installed_plugins_learner_there(cluster, forbid_local_fits, tmp_path):
    customers().write_csv(tmp_path / "data.csv")
    command = ["measure", tmp_path / "data.csv", "--target", "label", "--learner", "extra-trees"]
    command += ["--folds", 2, "--repeats", 1, "--train-sizes", "20,50"]
    assert run(*command, "-o", tmp_path / "local.csv").exit_code == 0
    forbid_local_fits()
    assert run(*command, "-o", tmp_path / "remote.csv", "--scheduler", cluster.address).exit_code == 0
    assert_same_errors(dw.read_curve(tmp_path / "remote.csv"), dw.read_curve(tmp_path / "local.csv"))


def test_a_learner_registered_only_here_reaches_the_workers(cluster, forbid_local_fits):
    class Stump(DecisionTreeClassifier):
        def fit(self, X, y):
            return super().fit(X[:, :1], y)

        def predict(self, X):
            return super().predict(X[:, :1])

    class Plugin:
        @dw.hookimpl
        def dataworth_learners(self):
            return [dw.Learner("stump", lambda task, seed: Stump(max_depth=1))]

    dw.register(plugin := Plugin())
    try:
        local = dw.measure("stump", *blobs(), **QUICK)
        forbid_local_fits()
        assert_same_errors(dw.measure("stump", *blobs(), scheduler=cluster.client, **QUICK), local)
    finally:
        dw.unregister(plugin)


@pytest.mark.parametrize("time_budget", [None, 1000], ids=["at once", "run by run"])
def test_the_data_travels_once_to_each_worker(cluster, tmp_path, time_budget):
    log, rows = tmp_path / "log", np.random.default_rng(0).normal(size=500_000)

    def note(event):
        with log.open("a") as lines:
            print(event, os.getpid(), file=lines)

    class Witness:
        def __reduce__(self):
            note("packed")
            return note, ("unpacked",)

    def loss(train, test, witness=Witness()):  # noqa: B008
        note("fitted")
        time.sleep(0.03)
        return abs(rows[train].mean())

    def drop_spare_copies(done, total):
        # The scheduler does this every two seconds by itself.
        cluster.client.amm.run_once()

    def received(dask_worker):
        return sum(each["total"] for each in dask_worker.transfer_incoming_log)

    before = cluster.client.run(received)
    dw.measure(
        loss,
        rows[:200],
        scheduler=cluster.address,
        repeats=1,
        time_budget=time_budget,
        progress=drop_spare_copies,
    )
    events = Counter(tuple(line.split()) for line in log.read_text().splitlines())
    assert events["packed", str(os.getpid())] == 1
    for worker in cluster.workers:
        assert events["unpacked", str(worker.pid)] == 1
        assert events["fitted", str(worker.pid)] > 2
    between_workers = sum(cluster.client.run(received).values()) - sum(before.values())
    assert 0 < between_workers < 1.5 * rows.nbytes


def test_fits_from_the_cluster_are_kept_and_resumed_here(cluster, forbid_local_fits, tmp_path):
    options = {"keep_fits": tmp_path / "kept", **QUICK}
    remote = dw.measure("logistic", *blobs(), scheduler=cluster.address, **options)
    forbid_local_fits()
    assert dw.measure("logistic", *blobs(), **options) == remote


def test_a_worker_that_lacks_the_learners_module_is_named(cluster, monkeypatch):
    module = types.ModuleType("only_here")
    exec("def loss(train, test): return 0.5", vars(module))
    monkeypatch.setitem(sys.modules, "only_here", module)
    with pytest.raises(
        dw.InputError, match=r"worker on .*No module named 'only_here'.* Install the same packages on every"
    ):
        dw.measure(module.loss, np.zeros(50), scheduler=cluster.address, **QUICK)


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    theirs = sklearn.__version__
    monkeypatch.setattr(sklearn, "__version__", "1.0.0")
    with pytest.raises(dw.InputError, match=f"has sklearn {theirs}, but this machine has 1.0.0"):
        dw.measure("tree", *blobs(), scheduler=cluster.address, **QUICK)


def test_a_learner_that_cannot_travel_is_refused(cluster):
    lock = threading.Lock()
    with pytest.raises(dw.InputError, match=r"cannot be sent to the workers.*lock"):
        dw.measure(lambda train, test: lock.locked(), np.zeros(50), scheduler=cluster.address, **QUICK)


def test_a_worker_killed_in_the_middle_of_a_fit_changes_no_error(cluster, tmp_path):
    fuse, parent = tmp_path / "fuse", os.getpid()
    fuse.touch()

    class Fatal(DecisionTreeClassifier):
        def fit(self, X, y):
            if len(y) == 40 and os.getpid() != parent:
                try:
                    fuse.unlink()
                except FileNotFoundError:
                    pass
                else:
                    os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(X, y)

    options = {"sizes": [10, 20, 40, 80], "repeats": 1}
    remote = dw.measure(Fatal(), *blobs(), scheduler=cluster.address, **options)
    assert Counter(worker.poll() for worker in cluster.workers) == {-signal.SIGKILL: 1, None: 1}
    assert_same_errors(remote, dw.measure(Fatal(), *blobs(), **options))


def test_a_scheduler_that_has_no_workers_and_then_dies_ends_the_wait(empty_cluster, monkeypatch):
    clock, caller = time.monotonic, threading.get_ident()
    with monkeypatch.context() as patch:
        # Time passes quickly for the caller, and as usual for Dask's own threads.
        patch.setattr(time, "monotonic", lambda: clock() * (100 if threading.get_ident() == caller else 1))
        with pytest.raises(dw.InputError, match=r"no worker for 30 seconds.*`dask worker ADDRESS`"):
            dw.measure("tree", *blobs(), scheduler=empty_cluster.address, **QUICK)
    empty_cluster.client.close()
    with pytest.raises(dw.DataworthError, match=f"scheduler at {empty_cluster.address} is lost"):
        dw.measure(
            "tree",
            *blobs(),
            scheduler=empty_cluster.address,
            progress=lambda *_: threading.Timer(0.3, empty_cluster.scheduler.kill).start(),
            **QUICK,
        )


@pytest.mark.parametrize("listening", [False, True], ids=["closed", "silent"])
def test_an_unreachable_scheduler_is_refused_and_leaves_nothing(tmp_path, monkeypatch, listening):
    scale_connection_timeouts(monkeypatch, 1 / 8)
    customers().write_csv(tmp_path / "data.csv")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        reserved.listen() if listening else reserved.close()
        command = ["measure", tmp_path / "data.csv", "--target", "label", "-o", tmp_path / "curve.csv"]
        message = refusal(*command, "--scheduler", address)
    assert f"Cannot reach a Dask scheduler at '{address}' (nothing answered)" in message
    assert [each.name for each in tmp_path.iterdir()] == ["data.csv"]


@pytest.mark.parametrize("scheduler", ["", " ", 8786, True])
def test_what_is_no_address_starts_no_client(scheduler, monkeypatch):
    monkeypatch.setattr(distributed.Client, "__init__", lambda *_, **__: pytest.fail("a client was made"))
    with pytest.raises(dw.InputError, match="Give an address"):
        dw.measure("tree", *blobs(), scheduler=scheduler, **QUICK)


def test_the_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(dw.InputError, match=r'pip install "\.\[dask\]"'):
        dw.measure("tree", *blobs(), scheduler="unused", **QUICK)
