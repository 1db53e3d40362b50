import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real tables and curves, which is no part of the project."""
    folder = os.environ.get("DATAWORTH_DATA")
    if not folder or not Path(folder, "datasets").is_dir():
        pytest.skip("needs real data: set DATAWORTH_DATA to a folder with datasets/ and curves/")
    return Path(folder).resolve()


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def save(content, name="file.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    if report.skipped and os.environ.get("DATAWORTH_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped although DATAWORTH_NO_SKIPS is set: {report.longrepr}"
    return report
