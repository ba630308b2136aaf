"""From paths to cases: suite files, their includes and their tests."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from qvalidate.records.case import Origin, Spec
from qvalidate.records.errors import InputError, unknown
from qvalidate.suite.config import is_config
from qvalidate.suite.document import Map, read_document
from qvalidate.suite.expand import Test, read_rows
from qvalidate.suite.fields import FilePath, Name, listed
from qvalidate.suite.files import real
from qvalidate.suite.filtering import EVERYTHING, Wanted
from qvalidate.suite.problems import INVALID, Place, Problems, place_of
from qvalidate.suite.rows import Row

MOST_CASES = 1_000_000
MOST_INCLUDE_DEPTH = 32
SUITE_KEYS = ("name", "include", "defaults", "datasets", "tests")
# Top-level keys with this prefix are ignored, which gives anchors somewhere to stand.
FREE_PREFIX = "x-"


# Each dataset's rows, with the place that defines it.
_Datasets = dict[str, tuple[list[Row], Place]]


def _suite_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the YAML files below the folders named, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"no such file or folder: {path}")
        for file in _below(path, set()) if path.is_dir() else [path]:
            found.setdefault(real(file), file)
    return list(found.values())


def _below(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Unlike a glob, it follows links and fails on an unreadable folder, so no suite is missed."""
    visited.add(real(folder))
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            if path.suffix.lower() in (".yaml", ".yml"):
                yield path
        elif real(path) not in visited:
            yield from _below(path, visited)


def _other_kind(document: Any) -> str | None:
    """What to say of a file that may lie among suites, but is none."""
    if document is None:
        return "the file is empty; a suite is a mapping with `tests` or `datasets`"
    if is_config(document):
        return "this is a config, not a suite; pass it with --config"
    items = document if isinstance(document, list) else [None]
    if all(isinstance(item, Map) and "when" in item for item in items):
        return "these are known failures, not a suite; pass them with --known-failures"
    return None


def looks_like_suite(file: Path) -> bool:
    """Whether a file that lies among all kinds of YAML is meant as one, even if it is broken."""
    try:
        document = read_document(file, Problems())
    except InputError:
        document = INVALID
    if document is INVALID:
        return re.search(rb"(?m)^tests\b", file.read_bytes()) is not None
    return isinstance(document, Map) and not document.keys().isdisjoint(("tests", "datasets"))


def load_suites(paths: Collection[Path], wanted: Wanted = EVERYTHING, jobs: int = 1) -> list[Spec]:
    """Every case, but for coverings that are not `wanted`. Raises InputError with all problems."""
    loader, named = _Loader(), set(map(real, paths))
    files = [file for file in _suite_files(paths) if real(file) in named or loader.is_suite(file)]
    tests = [test for file in files for test in loader.tests(file)]
    if (total := sum(test.size for test in tests)) > MOST_CASES:
        origin = max(tests, key=lambda test: test.size).origin
        message = f"the suites hold {total:,} cases, and the limit is {MOST_CASES:,}"
        loader.problems.add(Place(origin.file, origin.line), f"{message}; this test has the most")
        loader.problems.raise_any()
    return _expanded(tests, _covered(tests, wanted, jobs, loader.problems), loader.problems)


def _covered(
    tests: list[Test], wanted: Wanted, jobs: int, problems: Problems
) -> dict[Test, list[Spec]]:
    if not any(test.cover for test in tests):
        return {}
    from qvalidate.suite.covered import Cover, make_all  # other suites need none of its modules

    covers = {test: Cover(*test.cover, test.origin, problems) for test in tests if test.cover}
    for test, cover in covers.items():
        cover.plan(test.rows(), test.exclusions, wanted)
    make_all(list(covers.values()), jobs)
    return {test: cover.specs for test, cover in covers.items()}


def _expanded(tests: list[Test], covered: dict[Test, list[Spec]], problems: Problems) -> list[Spec]:
    specs: dict[str, Spec] = {}
    for test in tests:
        for spec in test.cases(covered.get(test)):
            if specs.setdefault(spec.id, spec) is not spec:
                place = Place(test.origin.file, test.origin.line)
                problems.add(place, "two different cases would share an id", f": {spec.id}")
    problems.raise_any()
    return list(specs.values())


class _Loader:
    def __init__(self) -> None:
        self.problems = Problems()
        self._documents: dict[Path, Any] = {}
        self._datasets: dict[Path, _Datasets] = {}
        self._tests: dict[tuple[str, str], Place] = {}

    def is_suite(self, file: Path) -> bool:
        # A file of no bytes may be a suite that a full disk has emptied.
        return not (_other_kind(self._document(file)) and file.stat().st_size)

    def _document(self, file: Path) -> Any:
        if real(file) not in self._documents:
            self._documents[real(file)] = read_document(file, self.problems)
        return self._documents[real(file)]

    def tests(self, file: Path) -> Iterator[Test]:
        suite = self._suite(file)
        datasets = {name: rows for name, (rows, _) in self._datasets_of(suite, (file,)).items()}
        defaults = self._part(suite, "defaults", Map)
        name = self._name(suite, file.stem)
        tests = self._part(suite, "tests", list)
        for index, test in enumerate(tests):
            place = place_of(tests, suite.places["tests"], [index])
            if not isinstance(test, Map):
                self.problems.add(
                    place, "a test is a mapping with a name, an op, a shape and a dtype"
                )
                continue
            if "name" not in test:
                self.problems.add(place, "a test needs a `name`")
            origin = Origin(file, place.line, name, self._name(test, f"#{index + 1}"))
            first = self._tests.setdefault((name, origin.test), place)
            if first is not place:
                self.problems.add(place, f"duplicate test {name}/{origin.test} (first at {first})")
                continue
            yield Test(origin, test, defaults, datasets, self.problems)

    def _name(self, mapping: Map, default: str) -> str:
        if "name" not in mapping:
            return default
        name = self.problems.parse(Name, mapping["name"], mapping.places["name"], "name")
        return default if name is INVALID else name

    def _part(self, suite: Map, key: str, kind: type) -> Any:
        if isinstance(value := suite.get(key), kind):
            return value
        if value is not None:
            self.problems.add(
                suite.places[key], f"{key} must be a {'list' if kind is list else 'mapping'}"
            )
        return kind()

    def _suite(self, file: Path) -> Map:
        suite = self._document(file)
        if (other := _other_kind(suite)) or not (isinstance(suite, Map) and suite):
            if suite is not INVALID:
                message = other or "a suite is a mapping with `tests` or `datasets`"
                self.problems.add(Place(file, 1), message)
            return Map()
        for key in suite:
            if key not in SUITE_KEYS and not key.startswith(FREE_PREFIX):
                self.problems.add(suite.places[key], unknown("key", key, SUITE_KEYS))
        return suite

    def _datasets_of(self, suite: Map, chain: tuple[Path, ...]) -> _Datasets:
        """`chain` is the files that include one another, down to this suite's."""
        if (known := self._datasets.get(real(chain[-1]))) is not None:
            return known
        found: _Datasets = {}

        def define(name: str, rows: list[Row], place: Place) -> None:
            if (first := found.setdefault(name, (rows, place)))[0] is not rows:
                self.problems.add(place, f"duplicate dataset {name!r} (first at {first[1]})")

        for file in self._includes(suite, chain):
            for name, dataset in self._datasets_of(self._suite(file), (*chain, file)).items():
                define(name, *dataset)
        own, earlier = self._part(suite, "datasets", Map), {n: d[0] for n, d in found.items()}
        for name, value in own.items():
            earlier[name] = read_rows(value, own.places[name], earlier, self.problems)
            define(name, earlier[name], own.places[name])
        self._datasets[real(chain[-1])] = found
        return found

    def _includes(self, suite: Map, chain: tuple[Path, ...]) -> Iterator[Path]:
        for index, name in enumerate(listed(suite.get("include") or [])):
            place = place_of(suite["include"], suite.places["include"], [index])
            if (file := self.problems.parse(FilePath, name, place, "include")) is INVALID:
                continue
            if not file.is_file():
                self.problems.add(place, f"include: no such file: {file}")
            elif any(real(file) == real(outer) for outer in chain):
                cycle = " -> ".join(path.name for path in (*chain, file))
                self.problems.add(place, f"include cycle: {cycle}")
            elif len(chain) > MOST_INCLUDE_DEPTH:
                self.problems.add(place, f"includes are nested more than {MOST_INCLUDE_DEPTH} deep")
            else:
                yield file
