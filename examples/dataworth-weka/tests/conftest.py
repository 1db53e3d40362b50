import os

import pytest
from dataworth_weka.installation import WekaError, server_command


@pytest.fixture
def lacking():
    """Skips a test for want of something, unless DATAWORTH_NO_SKIPS forbids that."""
    return pytest.fail if os.environ.get("DATAWORTH_NO_SKIPS") else pytest.skip


@pytest.fixture
def weka(lacking):
    """The command that starts Java with Weka."""
    try:
        return server_command()
    except WekaError as missing:
        lacking(str(missing))
