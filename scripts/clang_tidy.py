"""Runs clang-tidy on the files of a finished build, in parallel, skipping what passed before.

A pass is remembered under a hash of the tool, its configuration, the command, and every project
file that the compiler read. The hash leaves out the project's location, so clones share it.

Most of a run goes on the headers, so files with the same flags are checked many at a time, as one
translation unit. Those that seem to declare the same private name are kept apart, and a batch that
fails all the same is split. The two checks for unused `using` declarations see only a batch's
first file.
"""

import argparse
import collections
import concurrent.futures
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "meshwright/clang-tidy"
BATCH_SIZE = 16
# What a line that is not indented declares: a type, an alias, a variable, a function or a macro.
DECLARATION = re.compile(
    r"^(?:(?:struct|class|enum class|enum|#define) (\w+)"
    r"|(?!TEST|TYPED_TEST|INSTANTIATE|namespace|template)"
    r"[A-Za-z][^(={\n]*?[ *&](\w+)(?:\(|\[| =|\{|;))",
    re.MULTILINE,
)
BATCH_FLAGS = [
    "--checks=-bugprone-suspicious-include",
    "--header-filter=/(src|include|tests|benchmarks|examples)/",
]


def project_inputs(build: Path) -> dict[str, list[Path]]:
    """For each object file, the files under the project's folder that went into it."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    inputs = {}
    for record in listing.strip().split("\n\n"):
        heading, *lines = record.splitlines()
        paths = (os.path.normpath(os.path.join(build, line.strip())) for line in lines)
        inputs[heading.split(": #deps")[0]] = sorted(
            Path(path) for path in paths if path.startswith(f"{ROOT}/") and "cmake_pch" not in path
        )
    return inputs


@functools.cache
def content_hash(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def pass_markers(tool: str, build: Path) -> dict[Path, Path]:
    """For each source file, the file whose presence says that it has passed as it is now."""
    version = subprocess.check_output([tool, "--version"])
    inputs = project_inputs(build)
    markers = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, command = Path(entry["file"]), entry["command"]
        if source.is_relative_to(build):
            continue
        digest = hashlib.sha256(version + command.replace(str(ROOT), "").encode())
        object_file = command.rsplit(" -o ", 1)[1].split(" -c ")[0]
        if object_file not in inputs:
            sys.exit(f"{source} has not been built; run `make` first")
        for path in [ROOT / ".clang-tidy", source, *inputs[object_file]]:
            digest.update(content_hash(path))
        markers[source] = CACHE / digest.hexdigest()
    return markers


def names_declared_in(source: Path) -> set[str]:
    return {"".join(match) for match in DECLARATION.findall(source.read_text())}


def batches_of(sources: list[Path], build: Path) -> list[list[Path]]:
    """Groups files of one target that are compiled with the same flags, and share no names."""
    groups: dict[tuple[str, str], list[tuple[list[Path], set[str]]]] = collections.defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source not in sources:
            continue
        names = names_declared_in(source)
        flags, output = entry["command"].rsplit(" -o ", 1)
        group = groups[output.split(".dir/")[0], flags]
        for batch, taken in group:
            if len(batch) < BATCH_SIZE and taken.isdisjoint(names):
                batch.append(source)
                taken.update(names)
                break
        else:
            group.append(([source], names))
    return [batch for group in groups.values() for batch, _ in group]


def split(batch: list[Path], output: str) -> tuple[list[Path], list[Path]]:
    """Sets apart the files that have errors, or else half of them."""
    blamed = set(map(Path, re.findall(r"^(\S+):\d+:\d+: error", output, re.MULTILINE)))
    if blamed.isdisjoint(batch) or blamed.issuperset(batch):
        blamed = set(batch[: len(batch) // 2])
    return [each for each in batch if each in blamed], [
        each for each in batch if each not in blamed
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--tool", default="clang-tidy-22")
    options = parser.parse_args()
    build = options.build.resolve()

    markers = pass_markers(options.tool, build)
    changed = [source for source, marker in markers.items() if not marker.exists()]
    print(f"clang-tidy: {len(changed)} of {len(markers)} files to check", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)

    def count_failures(batch: list[Path]) -> int:
        first, *others = batch
        included = [f"--extra-arg=-include{source}" for source in others]
        command = [options.tool, "--quiet", *BATCH_FLAGS, *included, "-p", build, first]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            for source in batch:
                markers[source].touch()
            return 0
        if others:
            return sum(map(count_failures, split(batch, result.stdout)))
        print(result.stdout + result.stderr, end="", flush=True)
        return 1

    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = sum(pool.map(count_failures, batches_of(changed, build)))
    if failures:
        print(f"clang-tidy: {failures} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
