import pytest

from qvalidate.runner import identity


@pytest.fixture
def here(cli, monkeypatch):
    """The workspace, as the working folder of `invoke`."""
    monkeypatch.chdir(cli.folder)
    # A real run has a process to itself, in which no file changes.
    monkeypatch.setattr(identity, "_contents", identity._contents.__wrapped__)
    return cli
