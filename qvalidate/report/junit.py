"""JUnit XML: a test suite for each suite and target, and a test case for each entry."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from qvalidate.records.entry import Entry
from qvalidate.records.run import TestOnTarget
from qvalidate.records.verdict import Status
from qvalidate.report.changes import Kind
from qvalidate.report.overview import Overview, notes
from qvalidate.report.wording import headline, printable

_TAGS = {
    Status.FAILED: "failure",
    Status.CRASHED: "error",
    Status.TIMEOUT: "error",
    Status.UNSUPPORTED: "skipped",
    Status.KNOWN: "skipped",
}


def _attributes(**values: object) -> str:
    return " ".join(f"{name}={quoteattr(printable(str(value)))}" for name, value in values.items())


def _element(tag: str, text: str, **attributes: object) -> str:
    return f"<{tag} {_attributes(**attributes)}>{escape(printable(text))}</{tag}>"


def _counts(tags: Counter[str]) -> str:
    failures, errors, skipped = tags["failure"], tags["error"], tags["skipped"]
    return _attributes(tests=tags.total(), failures=failures, errors=errors, skipped=skipped)


def _testcase(entry: Entry, tag: str, first_seed: int) -> str:
    outcome = ""
    if tag == "skipped":
        outcome = f"<skipped {_attributes(message=f'{entry.status}: {entry.message}')}/>"
    elif tag:
        lines = [f"{label}: {text}" if label else text for label, text in notes([entry])]
        lines += [f"Output:\n{entry.log.rstrip()}"] if entry.log else []
        text = "\n".join([*lines, f"Rerun: {entry.reproduce}"])
        outcome = _element(tag, text, type=entry.status, message=headline(entry))
    elif entry.status is Status.WEAK:
        outcome = _element("system-out", f"weak: {entry.message}")
    # CI servers follow a test by its name, so that holds no seed, which changes every night.
    later = f", seed +{entry.seed - first_seed}" if entry.seed != first_seed else ""
    seconds = entry.seconds
    names = _attributes(
        classname=f"{entry.suite}.{entry.test}", name=f"{entry.id} [{entry.target}{later}]"
    )
    time = seconds.fill + seconds.reference + seconds.target + seconds.compare
    return f'<testcase {names} time="{time:.4f}">{outcome}</testcase>\n'


def _run_problems(overview: Overview) -> list[str]:
    """What fails the run but no entry, so that the XML is never greener than the job."""
    run = overview.run
    problems = ["the run was interrupted"] if run.interrupted else []
    problems += overview.stale if run.strict else []
    if not run.strict:
        problems += [
            f"{target} supports none of the selected cases" for target in run.idle_targets()
        ]
    lines = overview.changes.lines() if overview.changes else []
    lost = (Kind.VANISHED.label, Kind.UNSUPPORTED.label)
    return problems + [
        f"{c.label}: {c.test} on {c.target}, {c.detail}" for c in lines if c.label in lost
    ]


def junit(overview: Overview) -> Iterator[str]:
    run, problems = overview.run, _run_problems(overview)
    weak_tests = set(run.weak_tests())

    def tag_of(entry: Entry) -> str:
        if entry.status is Status.WEAK and (run.strict or TestOnTarget.of(entry) in weak_tests):
            return "failure"
        refused = run.strict and entry.status is Status.UNSUPPORTED
        return "failure" if refused else _TAGS.get(entry.status, "")

    suites: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in run.entries:
        suites[entry.suite, entry.target].append(entry)
    seeds = (entry.seed for entry in run.entries)
    first_seed = run.identity.first_seed if run.identity else min(seeds, default=0)
    extra = Counter(failure=len(problems))
    yield '<?xml version="1.0" encoding="utf-8"?>\n'
    yield f'<testsuites name="qvalidate" {_counts(Counter(map(tag_of, run.entries)) + extra)}>\n'
    for (suite, target), entries in suites.items():
        name = _attributes(name=f"{suite} on {target}")
        yield f"<testsuite {name} {_counts(Counter(map(tag_of, entries)))}>\n"
        yield from (_testcase(entry, tag_of(entry), first_seed) for entry in entries)
        yield "</testsuite>\n"
    if problems:
        yield f'<testsuite name="qvalidate" {_counts(extra)}>\n'
        for problem in problems:
            failure = _element("failure", problem, message=problem)
            names = _attributes(classname="qvalidate", name=problem)
            yield f"<testcase {names}>{failure}</testcase>\n"
        yield "</testsuite>\n"
    yield "</testsuites>\n"
