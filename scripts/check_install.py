"""Installs Meshwright as a user would, in new environments outside the checkout, and tries it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/cpp/dense_layer.mlir"
COMMON_LIBRARIES = re.compile(r"(lib(c|m|dl|pthread|rt|z|gcc_s|stdc\+\+)|ld-linux[\w-]*)\.so")
"""Those that a manylinux wheel may expect of the system."""


def check_needs_only_common_libraries(environment: Path) -> None:
    (packages,) = environment.glob("lib/python*/site-packages")
    binaries = [*packages.glob("_meshwright_*.so"), *packages.glob("meshwright.scripts/*")]
    if len(binaries) != 3:
        sys.exit(f"expected two plugins and the command, but found {binaries}")
    for binary in binaries:
        listing = subprocess.check_output(["ldd", binary], text=True)
        for name, place in re.findall(r"(\S+) => (\S+)", listing):
            if not COMMON_LIBRARIES.match(name) and environment not in Path(place).parents:
                sys.exit(f"{binary.name} needs the system's {name}")


def check(python: str, source: str, folder: Path) -> None:
    programs = folder / "venv/bin"
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "JAX_", "MESHWRIGHT_"))
    }

    def run(*words: str | Path) -> None:
        if subprocess.run(words, cwd=folder, env=variables).returncode != 0:
            sys.exit(f"failed: {' '.join(map(str, words))}")

    run(python, "-m", "venv", programs.parent)
    run(programs / "pip", "install", "--quiet", "--disable-pip-version-check", source)
    if source.endswith(".whl"):
        check_needs_only_common_libraries(programs.parent)
    run(programs / "python", "-m", "meshwright.demo", "--seconds", "1")
    run(programs / "meshwright", "run", EXAMPLE, "--verify")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--python",
        action="append",
        required=True,
        help="may be repeated; each gets the newest JAX that it can run",
    )
    parser.add_argument("sources", nargs="+", help="wheels or URLs")
    arguments = parser.parse_args()
    for name in arguments.python:
        python = shutil.which(name) or sys.exit(f"there is no program {name}")
        for source in arguments.sources:
            print(f"\n== {source} under {name}", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                location = source if "://" in source else os.path.abspath(source)
                check(os.path.abspath(python), location, Path(folder).resolve())
    print("\nEvery installation works.")


if __name__ == "__main__":
    main()
