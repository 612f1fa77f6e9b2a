#!/usr/bin/env bash
# Run the tests that train skip-gram embeddings. They skip on Python 3.14, for which gensim has no build.
#
#   scripts/check_gensim.sh PYTHON      a Python 3.13
set -euo pipefail

cd "$(dirname "$0")/.."
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT

"$1" -m venv "$venv"
scripts/install_torch.sh "$venv/bin/python" cpu || echo "Taking the usual PyTorch."
"$venv/bin/pip" install --quiet --constraint constraints.txt --editable . hypothesis pandas pytest pytest-xdist
"$venv/bin/python" -c 'import gensim' # or the tests would skip
"$venv/bin/pytest" --numprocesses 2 --dist loadfile \
    tests/library/{embeddings,links/test_contract.py,links/test_unseen.py,weights/test_model_s.py}
