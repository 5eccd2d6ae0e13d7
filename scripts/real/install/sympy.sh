# shellcheck shell=bash
# The rows run bin/test, which source distributions leave out. This stand-in
# passes the rows' options to the same test runner.
cat >bin/test <<'PYTHON'
#!/usr/bin/env python
import argparse
import os
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-C", "--no-cache", action="store_true")
parser.add_argument("-v", "--verbose", action="store_true")
parser.add_argument("paths", nargs="*")
options = parser.parse_args()
if options.no_cache:
    os.environ["SYMPY_USE_CACHE"] = "no"  # read when sympy is imported

import sympy

sys.exit(0 if sympy.test(*options.paths, verbose=options.verbose) else 1)
PYTHON
chmod +x bin/test
pip install --no-build-isolation --editable .
