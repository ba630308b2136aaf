"""Importing a user's Python file. Only the command line or a config can name one."""

import sys
import traceback
from hashlib import blake2b
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

from qvalidate.model.errors import InputError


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
    try:
        # From the source: cached bytecode can outlive a quick edit, and would be judged instead.
        exec(loader.source_to_code(path.read_bytes(), loader.path), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == loader.path]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(f"{path}:{line}: {type(error).__name__}: {error}") from None
    return module
