"""Importing a user's Python file. Only the command line or a config can name one."""

import sys
from hashlib import blake2b
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

from qvalidate.ops import OPERATORS
from qvalidate.records.errors import InputError
from qvalidate.records.operator import Operator
from qvalidate.suite.plugin_checks import definition_problems, guard, located


def import_file(path: Path) -> ModuleType:
    """Import once in each process, under a name that lets another process unpickle its classes."""
    if not path.is_file():
        raise InputError(f"no such file: {path}")
    key = path.name.encode() + path.read_bytes()
    name = f"qvalidate_user_{blake2b(key, digest_size=8).hexdigest()}"
    if name in sys.modules:
        return sys.modules[name]
    loader = SourceFileLoader(name, str(path.resolve()))
    spec = spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    sys.path.append(str(path.resolve().parent))  # for the modules beside it
    known = dict(OPERATORS.loaded)
    try:
        # From the source: cached bytecode can outlive a quick edit, and would be judged instead.
        exec(loader.source_to_code(path.read_bytes(), loader.path), vars(module))
        added = _added_since(known)
        for kind in added:
            kind.model_rebuild()  # or a wrong parameter type would show only on first use
        problems = [problem for kind in added for problem in definition_problems(kind)]
        problems = [f"{path}: {problem}" for problem in (*problems, *_unnamed(module))]
    except (Exception, SystemExit) as error:
        problems = [located(error, path)]
    if problems:
        del sys.modules[name]
        for kind in _added_since(known):
            del OPERATORS[kind.name]
        OPERATORS.update(known)
        raise InputError(*problems)
    for kind in added:
        guard(kind, path)
    return module


def _added_since(known: dict[str, type[Operator]]) -> list[type[Operator]]:
    plugged = (kind for kind in OPERATORS.loaded.values() if not kind.is_shipped())
    return [kind for kind in plugged if known.get(kind.name) is not kind]


def _unnamed(module: ModuleType) -> list[str]:
    """Operators that nothing could use, because they have neither a name nor a subclass."""
    return [
        f'{kind.__name__} needs a name: name = "..."'
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Operator)
        if kind.__module__ == module.__name__
        and not ("name" in vars(kind) or kind.__subclasses__())
    ]
