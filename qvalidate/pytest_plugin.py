"""pytest's way in. Until a target is named, this only declares options."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    option = parser.getgroup("qvalidate", "qvalidate suites").addoption
    collects = "Collect suite files, with an item for each case on this target"
    option("--qvalidate-target", action="append", metavar="T", help=f"{collects}; repeatable.")
    option("--qvalidate-config", metavar="PATH", help="Take named targets and options from it.")
    option("--qvalidate-plugin", action="append", metavar="FILE.py", help="Your own operators.")
    option("--qvalidate-tier", metavar="precommit|nightly", help="As for `qvalidate run`.")
    option("--qvalidate-seed", metavar="N|TEXT|random", help="As for `qvalidate run`.")
    option("--qvalidate-seeds", metavar="K", help="As for `qvalidate run`.")
    option("--qvalidate-timeout", metavar="SECONDS", help="As for `qvalidate run`.")
    option("--qvalidate-known-failures", metavar="PATH", help="Expect these failures.")
    parser.addini("qvalidate_targets", f"{collects}; one a line.", type="linelist")


def pytest_configure(config: pytest.Config) -> None:
    named = config.getoption("qvalidate_target") or config.getoption("qvalidate_config")
    if named or config.getini("qvalidate_targets"):
        from qvalidate.cli.pytest_items import Suites

        config.pluginmanager.register(Suites(config), "qvalidate-suites")
