"""Measures `meshwright cluster`: what it clusters beside TensorFlow, and how long it takes.

models   The Keras models' graphs, as TensorFlow's auto-clustering receives them.
scale    Generated graphs of 100,000 nodes.

Exits with 1 if TensorFlow clusters more nodes or makes fewer clusters, or a graph takes too long.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

MESHWRIGHT = Path(sys.executable).parent / "meshwright"
SECONDS_ALLOWED = 2.0


class Counts(NamedTuple):
    clustered: int
    unclustered: int
    clusters: int


def cluster(graph: Path) -> Counts:
    summary = subprocess.check_output([MESHWRIGHT, "cluster", graph], text=True)
    return Counts(*(int(line.rpartition(" ")[2]) for line in summary.splitlines()[:3]))


def dump_models(folder: Path) -> None:
    """Has TensorFlow write each graph before and after its clustering passes."""
    os.environ["TF_XLA_FLAGS"] = (
        "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_clustering_debug"
        " --tf_xla_always_defer_compilation"
    )
    os.environ["TF_CPP_VMODULE"] = "encapsulate_subgraphs_pass=1"
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
    import tensorflow as tf

    import tensorflow_models as models

    folder.mkdir(parents=True, exist_ok=True)
    for name in models.MODELS:
        model = models.build(name, models.TINY, jit_compile=False)
        model.optimizer.build(model.trainable_variables)
        inputs, labels = models.examples(model, models.TINY)
        for mode, step, data in (
            ("inference", model.predict_step, (inputs,)),
            ("training", model.train_step, (inputs, labels)),
        ):
            traced = tf.function(step).get_concrete_function(data)
            with tempfile.TemporaryDirectory() as scratch:
                os.environ["TF_DUMP_GRAPH_PREFIX"] = scratch
                traced(data)
                del os.environ["TF_DUMP_GRAPH_PREFIX"]
                for stage, pattern in (
                    ("before", "before_mark_for_compilation*"),
                    ("after", "encapsulate_subgraphs_before*"),
                ):
                    largest = max(Path(scratch).glob(pattern), key=lambda path: path.stat().st_size)
                    (folder / f"{name}_{mode}.{stage}.pbtxt").write_bytes(largest.read_bytes())


def compare_models(folder: Path) -> bool:
    if not any(folder.glob("*.before.pbtxt")):
        dump_models(folder)
    print("| Graph | Nodes | Clustered | by TensorFlow | Clusters | by TensorFlow |")
    print("|---|--:|--:|--:|--:|--:|")
    passed = True
    for before in sorted(folder.glob("*.before.pbtxt")):
        name = before.name.partition(".")[0]
        after = (folder / f"{name}.after.pbtxt").read_text()
        labels = re.findall(r'key: "_XlaCluster"\s+value \{\s+s: "([^"]+)"', after)
        ours = cluster(before)
        print(
            f"| {name} | {ours.clustered + ours.unclustered} | {ours.clustered} | {len(labels)} "
            f"| {ours.clusters} | {len(set(labels))} |"
        )
        passed &= ours.clustered >= len(labels) and ours.clusters <= len(set(labels))
    return passed


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_large_graphs(folder: Path, nodes: int) -> bool:
    import large_graphs

    folder.mkdir(parents=True, exist_ok=True)
    print("| Graph | Nodes | Clustered | Clusters | CPU seconds |")
    print("|---|--:|--:|--:|--:|")
    passed = True
    for shape in large_graphs.SHAPES:
        path = folder / f"{shape.__name__}_{nodes}.pb"
        if not path.exists():
            path.write_bytes(large_graphs.generate(shape, nodes))
        start = children_seconds()
        ours = cluster(path)
        seconds = children_seconds() - start
        print(
            f"| {shape.__name__} | {ours.clustered + ours.unclustered} | {ours.clustered} "
            f"| {ours.clusters} | {seconds:.2f} |"
        )
        passed &= seconds < SECONDS_ALLOWED
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["models", "scale"])
    parser.add_argument("--graphs", type=Path, help="a folder to keep the graphs in, and reuse")
    parser.add_argument("--nodes", type=int, default=100_000, help="of each generated graph")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.graphs or Path(scratch)
        if arguments.what == "models":
            return 0 if compare_models(folder) else 1
        return 0 if time_large_graphs(folder, arguments.nodes) else 1


if __name__ == "__main__":
    sys.exit(main())
