"""Suites as pytest items. Kernels run in worker processes, so a crash costs one item."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from qvalidate.cli.options import Options, merged
from qvalidate.records.entry import Entry, Seconds
from qvalidate.records.errors import InputError
from qvalidate.records.run import Run
from qvalidate.records.verdict import Status
from qvalidate.report.terminal import as_text
from qvalidate.report.wording import headline
from qvalidate.runner.execute import Job, execute
from qvalidate.runner.plan import runs_on, select
from qvalidate.runner.pool import Pool
from qvalidate.runner.run import entry_of, note_boards
from qvalidate.runner.session import Setup
from qvalidate.suite.config import Config
from qvalidate.suite.filtering import Wanted
from qvalidate.suite.load import load_suites, looks_like_suite
from qvalidate.suite.plugins import import_file
from qvalidate.suite.problems import checked
from qvalidate.targets.registry import TargetSpec

_SETTINGS = ("plugin", "tier", "seed", "seeds", "timeout", "known_failures")


def _options(config: pytest.Config) -> Options:
    given = {
        name: checked(Config.model_fields[name].rebuild_annotation(), value, f"--qvalidate-{name}")
        for name in _SETTINGS
        if (value := config.getoption(f"qvalidate_{name}"))
    }
    if targets := config.getoption("qvalidate_target"):
        given["target"] = tuple(targets)
    path = config.getoption("qvalidate_config")
    options = merged(given, path and Path(path), (*_SETTINGS, "target", "strict", "rejudge"))
    if not (targets or path):
        folder = config.inipath.parent if config.inipath else Path()
        listed = config.getini("qvalidate_targets")
        options.named_targets = {text: TargetSpec.parse(text).seen_from(folder) for text in listed}
    # Every xdist worker must draw the same data, even for a random seed.
    options.seed = getattr(config, "workerinput", {}).get("qvalidate_seed", options.seed)
    return options


class Suites:
    def __init__(self, config: pytest.Config) -> None:
        try:
            self.options = _options(config)
            for plugin in self.options.plugin:
                import_file(plugin)
            self.setups = self.options.setups()
        except InputError as error:
            raise pytest.UsageError(*map(str, error.args)) from None
        self._pools: dict[Setup, Pool] = {}
        self._started = ExitStack()
        self._run = Run({}, strict=self.options.strict)

    def run(self, setup: Setup, job: Job) -> Entry:
        if setup not in self._pools:
            # Other tests may have started threads or a GPU in this process, so it must not fork.
            self._pools[setup] = self._started.enter_context(Pool(setup, 1, "spawn"))
        (done,) = self._pools[setup].map(execute, [[job]])
        return entry_of(done, setup)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["qvalidate_seed"] = str(self.options.first_seed)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "SuiteFile | None":
        if file_path.suffix.lower() in (".yaml", ".yml") and (
            parent.session.isinitpath(file_path) or looks_like_suite(file_path)
        ):
            return SuiteFile.from_parent(parent, path=file_path, suites=self)
        return None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Under xdist the reports are all that reaches this process."""
        if report.when == "call" and (said := getattr(report, "qvalidate", None)):
            status, id, suite, test, target, seed = said
            names = {"id": id, "suite": suite, "test": test, "op": "", "target": target}
            entry = Entry(Status(status), **names, seed=seed, seconds=Seconds(), reproduce="")
            self._run.entries.append(entry)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Any:
        report = yield
        if isinstance(item, CaseItem) and (entry := item.entry):
            names = entry.id, entry.suite, entry.test, entry.target
            report.qvalidate = entry.status.value, *names, entry.seed
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Skipped items must not add up to a pass that proves nothing."""
        self._started.close()
        if not hasattr(session.config, "workerinput"):
            note_boards(self.setups, self._run)
        if session.exitstatus == pytest.ExitCode.OK and self._objections(session.config):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        for objection in self._objections(config):
            terminalreporter.write_line(f"qvalidate fails the run: {objection}", red=True)

    def _objections(self, config: pytest.Config) -> list[str]:
        self._run.partial = bool(config.option.keyword)
        return [] if hasattr(config, "workerinput") else self._run.objections()


class SuiteFile(pytest.File):
    def __init__(self, *, suites: Suites, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._suites = suites

    def collect(self) -> Iterator["CaseItem"]:
        suites, seeds = self._suites, self._suites.options.seed_range()
        try:
            tier = suites.options.tier
            specs = select(load_suites([self.path], Wanted(tier)), tier, None)
        except InputError as error:
            raise self.CollectError("\n".join(map(str, error.args))) from None
        for spec in specs:
            for setup in (setup for setup in suites.setups if runs_on(spec, setup.target)):
                for later, seed in enumerate(seeds):
                    # The seed itself may change every night, and a name should not.
                    marks = [setup.target.name] * (len(suites.setups) > 1)
                    marks += [f"seed+{later}"] * (len(seeds) > 1)
                    name = f"{spec.id}[{'-'.join(marks)}]" if marks else spec.id
                    job = Job(spec, seed)
                    yield CaseItem.from_parent(self, name=name, suites=suites, setup=setup, job=job)


class CaseItem(pytest.Item):
    def __init__(self, *, suites: Suites, setup: Setup, job: Job, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._suites, self._setup, self._job = suites, setup, job
        self.entry: Entry | None = None
        self.extra_keyword_matches.add(job.spec.op.name)

    def runtest(self) -> None:
        try:
            entry = self.entry = self._suites.run(self._setup, self._job)
        except InputError as error:  # a target that cannot start would fail every item alike
            self.session.shouldfail = str(error.args[0])
            pytest.fail("\n".join(map(str, error.args)), pytrace=False)
        if entry.status.is_failure:
            pytest.fail(f"{entry.status}: {headline(entry)}\n\n{as_text(entry)}", pytrace=False)
        if entry.status is Status.KNOWN:
            pytest.xfail(entry.message)
        if not entry.passed:
            raise pytest.skip.Exception(f"{entry.status}: {entry.message}", _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._job.spec.origin.line - 1, self.name
