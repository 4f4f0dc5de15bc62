#!/bin/bash
# Builds the wheel into target/wheels, installs it and tests it. Arguments go to pytest.
source "$(dirname "$0")/common.sh"

make_venv scripts/requirements.txt
pip() { "$venv/bin/python" -m pip --quiet --disable-pip-version-check "$@"; }
rm -rf "$target/wheels"
# In this very folder, so that cargo finds all that it has built.
pip wheel --no-deps --no-build-isolation --wheel-dir "$target/wheels" .
pip install --no-deps --force-reinstall "$target"/wheels/*.whl
# The notebook's kernel is the first Python on the PATH.
PATH=$venv/bin:$PATH "$venv/bin/python" -m pytest --quiet -o cache_dir="$target/pytest" "$@"
