#!/usr/bin/env bash
# Installs gpuburst into clean environments, and uses it from outside the checkout. It needs uv.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

echo "From a wheel, with every dependency at its floor"
uv build --quiet --wheel --out-dir . "$root"
uv venv --quiet floors
uv pip install --quiet --python floors --resolution lowest-direct \
  --requirements "$root/pyproject.toml" --extra bigwig gpuburst-*.whl
uv pip install --quiet --python floors hypothesis pytest scikit-learn
floors/bin/gpuburst demo
floors/bin/pytest -q --config-file /dev/null -p no:cacheprovider "$root/tests/test_docs.py"

echo "From a git URL"
uv venv --quiet latest
uv pip install --quiet --python latest "git+file://$root"
latest/bin/gpuburst demo
