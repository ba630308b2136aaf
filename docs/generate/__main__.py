"""`python -m docs.generate [GENERATOR...]` rewrites generated files; `make docs` does them all."""

import sys

from docs.generate import GENERATORS, files_of

for generator in sys.argv[1:] or GENERATORS:
    for path, text in files_of(generator).items():
        path.write_text(text)
