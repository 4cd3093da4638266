"""Writes small valid inputs for each fuzz target, into a folder of its name."""

import argparse
import importlib.util
import io
import json
import struct
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax._src.lib import _jax

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("hlo", "import")]
import test_collectives as collectives
import test_shardings as shardings
from hlo_modules import MODULES

MATRIX, INDEX = np.eye(4, dtype="f4"), np.arange(3, dtype="i4")
BYTECODE_VERSIONS = ["1.0.0", "1.13.7"]


def max_pool(x):
    return lax.reduce_window(x, -np.inf, lax.max, (2, 2), (2, 1), "SAME")


def convolve(x):
    image = x.reshape(1, 2, 2, 4)
    return lax.conv_general_dilated(
        image, x.reshape(4, 1, 2, 2), (1, 2), [(1, 0)] * 2, (2, 1), feature_group_count=2
    )


def square_mesh():
    return jax.sharding.Mesh(np.reshape(jax.devices("cpu"), (2, 2)), ("a", "b"))


def constrained(x):
    for spec in jax.P("a", "b"), jax.P(None, ("b", "a")), jax.P("b", jax.P.UNCONSTRAINED):
        x = lax.with_sharding_constraint(x @ x, jax.NamedSharding(square_mesh(), spec))
    return x


def manual(function, x, axes=("a", "b")):
    spec = jax.P(*axes)
    return jax.shard_map(
        function,
        mesh=square_mesh(),
        in_specs=spec,
        out_specs=spec,
        axis_names=set(axes),
        check_vma=False,
    )(x)


def reducing(y):
    return lax.psum_scatter(lax.pmax(y, ("a", "b")), "b", tiled=True) + lax.axis_index("a")


def moving(y):
    y = lax.all_to_all(lax.all_gather(y, "a", tiled=True), "b", 0, 1, tiled=True)
    return lax.ppermute(y, "a", [(0, 1)])


PROGRAMS = {
    "arithmetic": lambda x, i: (jnp.tanh(x) * x - 1, lax.clamp(0, i >> 1, 5), x > 0),
    "special": lambda x, i: (lax.erf(x), lax.sinh(x), lax.reduce_precision(x, 4, 3)),
    "types": lambda x, i: [x.astype(t) for t in (jnp.bfloat16, jnp.float8_e4m3fn, jnp.int4, "c8")],
    "constants": lambda x, i: (
        np.array([1j, np.nan]),
        np.array([True, False]),
        np.eye(2, dtype="i1"),
    ),
    "bitcast": lambda x, i: lax.bitcast_convert_type(x, "u1"),
    "movement": lambda x, i: (jnp.concatenate([x.T, x[::-2]]), lax.pad(i, 0, [(1, -1, 2)])),
    "dynamic_slices": lambda x, i: lax.dynamic_update_slice(x, x[i[0]][None], (i[1], i[2])),
    "gather": lambda x, i: jax.vmap(lambda row, at: row[at])(x[:3], i),
    "scatter": lambda x, i: x.at[i].add(1),
    "reductions": lambda x, i: (x.sum(0), x.argmax(1), x.cumsum(0)),
    "pooling": lambda x, i: jax.grad(lambda x: max_pool(x).sum())(x),
    "ordering": lambda x, i: (lax.sort((i, i)), lax.top_k(x, 2), lax.approx_min_k(x, 1)),
    "dot": lambda x, i: jnp.einsum("bi,bj->bij", x, x @ x),
    "convolution": lambda x, i: convolve(x),
    "fft": lambda x, i: jnp.fft.irfft(jnp.fft.rfft2(x)),
    "cholesky": lambda x, i: lax.linalg.triangular_solve(lax.linalg.cholesky(x), x),
    "loop": lambda x, i: lax.fori_loop(0, i[0], lambda _, y: y * x, x),
    "branches": lambda x, i: lax.switch(i[0], [jnp.sin, jnp.abs], lax.optimization_barrier(x)),
    "random": lambda x, i: lax.rng_bit_generator(x[0].astype("u4"), (3,)),
    "sharded": lambda x, i: constrained(x),
    "sharded_reducing": lambda x, i: manual(reducing, x),
    "sharded_moving": lambda x, i: manual(moving, x),
    "sharded_in_part": lambda x, i: manual(lambda y: lax.psum(y, "a"), x, ["a"]),
}


def program_seeds():
    for name, function in PROGRAMS.items():
        lowered = jax.jit(function, keep_unused=True).lower(MATRIX, INDEX)
        module = lowered.compiler_ir().operation
        yield "stablehlo", name, lowered.as_text().encode()
        yield "stablehlo", f"{name}-generic", module.get_asm(print_generic_op_form=True).encode()
        yield "hlo", name, lowered.as_text("hlo").encode()
        yield "hlo", f"{name}-optimised", lowered.compile().as_text().encode()
        text = lowered.as_text(debug_info=True)
        yield "stablehlo", f"{name}-located", text.encode()
        # The oldest version lacks the newer ops and types.
        for version in BYTECODE_VERSIONS[name.startswith(("gather", "sharded")) :]:
            bytecode = _jax.mlir.serialize_portable_artifact(text, version, True)
            yield "bytecode", f"{name}-{version}", bytecode
    for name, (text, _, _) in MODULES.items():
        yield "hlo", name, text.encode()


def sharding_seeds():
    """What JAX does not emit by default: HLO's own annotations, and rarer ops and spellings."""
    jax.config.update("jax_use_shardy_partitioner", False)
    for name in filter(lambda name: name.startswith("sharded"), PROGRAMS):
        lowered = jax.jit(PROGRAMS[name], keep_unused=True).lower(MATRIX, INDEX)
        yield "stablehlo", f"{name}-marked", lowered.as_text().encode()
        yield "hlo", f"{name}-marked", lowered.as_text("hlo").encode()
    jax.config.update("jax_use_shardy_partitioner", True)
    bodies = [*shardings.SHARDY, *map(shardings.hlo_constraint, shardings.HLO)]
    texts = [*map(shardings.module, bodies), collectives.transfer()]
    for op, body, attributes, result in collectives.CASES.values():
        texts.append(collectives.collective(op, body, attributes, collectives.type_of(result)))
    for number, text in enumerate(texts):
        yield "stablehlo", f"sharding-{number}", text.encode()
        yield "bytecode", f"sharding-{number}", shardings.serialize(text)


def array_seeds():
    def saved(save, *arrays, **options):
        file = io.BytesIO()
        save(file, *arrays, **options)
        return file.getvalue()

    arrays = [MATRIX, np.asfortranarray(MATRIX[:3]), INDEX.astype(">i8"), INDEX > 0, np.array(1j)]
    for number, array in enumerate(arrays):
        version = (number % 3 + 1, 0)
        yield "arrays", f"{number}.npy", saved(np.lib.format.write_array, array, version=version)
    yield "arrays", "stored.npz", saved(np.savez, MATRIX, INDEX)
    yield "arrays", "deflated.npz", saved(np.savez_compressed, x=MATRIX)
    tensors = {
        "__metadata__": {"format": "np"},
        "x": {"dtype": "F32", "shape": [4, 4], "data_offsets": [0, 64]},
        "y": {"dtype": "BF16", "shape": [6], "data_offsets": [64, 76]},
    }
    header = json.dumps(tensors).encode()
    data = MATRIX.tobytes() + INDEX.tobytes()
    yield "arrays", "two.safetensors", struct.pack("<Q", len(header)) + header + data


def packing_seeds():
    rows = "id,lower,upper,size\na,0,1,6\nb,0,2,4\nc,1,3,4\nd,2,4,6\n"
    yield "pack", "plain", rows.encode()
    yield "pack", "quoted", (rows + '"e, ""last""",3,"1,024",1KiB').encode("utf-16")
    yield "pack", "semicolons", rows.replace(",", ";").encode()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("meshwright", help="the command, which saves the executables")
    options = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 4)
    seeds = [*program_seeds(), *sharding_seeds(), *array_seeds(), *packing_seeds()]
    if importlib.util.find_spec("tensorflow"):
        seeds += importlib.import_module("tensorflow_seeds").seeds()
    seeds += [("plan", name, contents) for target, name, contents in seeds if target == "hlo"]
    for target, name, contents in seeds:
        (options.corpus / target).mkdir(parents=True, exist_ok=True)
        (options.corpus / target / name).write_bytes(contents)
    (options.corpus / "executable").mkdir(exist_ok=True)
    for name in ["constants", "dot", "convolution", "fft", "loop", "ordering", "cholesky"]:
        source, saved = options.corpus / "hlo" / name, options.corpus / "executable" / name
        subprocess.run([options.meshwright, "compile", source, "-o", saved], check=True)


if __name__ == "__main__":
    main()
