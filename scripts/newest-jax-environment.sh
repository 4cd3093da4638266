#!/bin/sh
# Makes the folder $1 a Python environment with the newest JAX that Meshwright is tested on.
set -eu

folder=$1
# That JAX needs Python 3.12 or later.
for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12; do
  [ ! -x "$folder/bin/pip" ] || break
  if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
    "$python" -m venv "$folder"
  fi
done
for conda in micromamba mamba conda; do
  [ ! -x "$folder/bin/pip" ] || break
  if command -v $conda >/dev/null; then
    $conda create --yes --quiet --prefix "$PWD/$folder" --override-channels --channel conda-forge \
      python=3.13 pip
  fi
done
if [ ! -x "$folder/bin/pip" ]; then
  echo "The newest JAX needs Python 3.12 or later. Name one with PYTHON=..., or install" >&2
  echo "micromamba or conda, which can fetch it." >&2
  exit 1
fi
"$folder/bin/pip" install --quiet --requirement "$(dirname "$0")/../requirements-newest.txt"
