import pytest
from threadpoolctl import threadpool_limits

from tests.support import Workspace

# Tests already run on every core.
threadpool_limits(1)


@pytest.fixture
def cli(tmp_path):
    return Workspace(tmp_path)
