import json
import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import COMMAND, identity, meshwright, refusal, subtraction, write_program

A = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def program():
    np.save("a.npy", 3 * A)
    np.save("b.npy", A)
    return subtraction()


def loop(trips, step):
    """Applies `step`, which makes `%next` from `%x`, to its argument `trips` times."""
    return write_program(f"""func.func @main(%start: tensor<64xf32>) -> tensor<64xf32> {{
      %zero = stablehlo.constant dense<0> : tensor<i64>
      %one = stablehlo.constant dense<1> : tensor<i64>
      %trips = stablehlo.constant dense<{trips}> : tensor<i64>
      %end:2 = stablehlo.while(%i = %zero, %x = %start) : tensor<i64>, tensor<64xf32>
      cond {{
        %more = stablehlo.compare LT, %i, %trips : (tensor<i64>, tensor<i64>) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        {step}
        %j = stablehlo.add %i, %one : tensor<i64>
        stablehlo.return %j, %next : tensor<i64>, tensor<64xf32>
      }}
      return %end#1 : tensor<64xf32>
    }}""")


@pytest.mark.parametrize("inputs", [["a.npy", "b.npy"], ["-i", "a.npy", "--input=b.npy"]])
def test_inputs_are_the_arguments_in_order(program, inputs):
    done = meshwright("run", program, *inputs, "-o", "y.npy")
    assert done.stdout == done.stderr == ""
    np.testing.assert_array_equal(np.load("y.npy"), 2 * A, strict=True)


def test_the_summary():
    np.savez("in.npz", np.float32([np.nan, *range(-3, 17)]), np.complex64(1 - 0.1j), [True, False])
    assert meshwright("run", identity("21xf32", "complex<f32>", "2xi1"), "in.npz").stdout == (
        "result0: f32[21] = [nan, -3, -2, -1, ...] (min -3, max 16, mean 6.5, 1 NaN)\n"
        "result1: c64[] = 1-0.1i\n"
        "result2: bool[2] = [true, false]\n"
    )


def test_random_inputs_follow_the_seed():
    program = identity("1000xf32", "1000xf16", "1000xi32", "1000xi1")
    assert "random" in meshwright("run", program, "-o", "default.npz").stderr
    meshwright("run", program, "--seed", 0, "-o", "0.npz")
    meshwright("run", program, "--seed", 1, "-o", "1.npz")
    assert Path("default.npz").read_bytes() == Path("0.npz").read_bytes()
    assert Path("1.npz").read_bytes() != Path("0.npz").read_bytes()
    with np.load("1.npz") as arrays:
        singles, halves, integers, booleans = arrays.values()
    for floats in singles, halves:
        assert -1 <= floats.min() < -0.9 < 0.9 < floats.max() <= 1
    assert set(integers) == set(range(8))
    assert set(booleans.view(np.uint8)) == {0, 1}


def test_repeats_do_not_consume_a_donated_argument():
    program = write_program("""
      func.func @main(%x: tensor<2x3xf32> {tf.aliasing_output = 0 : i32}) -> tensor<2x3xf32> {
        %0 = stablehlo.add %x, %x : tensor<2x3xf32>
        return %0 : tensor<2x3xf32>
      }""")
    np.save("a.npy", A)
    result, times = meshwright("run", program, "a.npy", "--repeat", 3).stdout.splitlines()
    assert result == "result0: f32[2,3] = [0, 2, 4, 6, 8, 10]"
    assert re.fullmatch(r"3 runs: median [\d.]+ ms, fastest [\d.]+ ms, slowest [\d.]+ ms", times)


def test_denormals_flush_as_under_jax_and_still_verify():
    np.savez("in.npz", np.float32([3e-40]), np.float32([1e-40]))
    output = meshwright("run", subtraction("1xf32"), "in.npz", "--verify").stdout
    assert output.startswith("result0: f32[1] = [0]\nverified")


@pytest.mark.parametrize("trips", [20, 3000])
def test_verify_allows_rounding(trips):
    program = loop(trips, "%next = stablehlo.tanh %x : tensor<64xf32>")
    assert 0 < float(meshwright("run", program, "--verify").stdout.split()[-1]) < 1e-4


def test_verify_allows_rounding_in_a_reducer():
    program = write_program("""func.func @main(%x: tensor<8x500xf32>) -> tensor<8xf32> {
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %0 = "stablehlo.reduce"(%x, %zero) ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %ea = stablehlo.exponential %a : tensor<f32>
        %eb = stablehlo.exponential %b : tensor<f32>
        %sum = stablehlo.add %ea, %eb : tensor<f32>
        %log = stablehlo.log %sum : tensor<f32>
        stablehlo.return %log : tensor<f32>
      }) {dimensions = array<i64: 1>} : (tensor<8x500xf32>, tensor<f32>) -> tensor<8xf32>
      return %0 : tensor<8xf32>
    }""")
    assert 0 < float(meshwright("run", program, "--verify").stdout.split()[-1]) < 1e-4


def test_verify_allows_a_result_that_is_all_noise_beside_others():
    program = write_program("""
      func.func @main(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
        %square = stablehlo.multiply %x, %x : tensor<64xf32>
        %sine = stablehlo.sine %x : tensor<64xf32>
        %cube = stablehlo.multiply %sine, %square : tensor<64xf32>
        %part = stablehlo.multiply %sine, %x : tensor<64xf32>
        %again = stablehlo.multiply %part, %x : tensor<64xf32>
        %noise = stablehlo.subtract %cube, %again : tensor<64xf32>
        %large = stablehlo.exponential %x : tensor<64xf32>
        return %noise, %large : tensor<64xf32>, tensor<64xf32>
      }""")
    assert float(meshwright("run", program, "--verify").stdout.split()[-1]) > 1e-5


def test_verify_does_not_vouch_for_chaos():
    program = loop(
        100,
        """%gain = stablehlo.constant dense<9.0> : tensor<64xf32>
        %angle = stablehlo.multiply %x, %gain : tensor<64xf32>
        %next = stablehlo.sine %angle : tensor<64xf32>""",
    )
    assert "cannot confirm result 0" in refusal("run", program, "--verify", "-o", "y.npy")
    assert not Path("y.npy").exists()


def test_dynamic_dimensions_come_from_the_inputs_or_a_flag(program):
    dynamic = subtraction("?x3xf32")
    assert "f32[2,3] = [0, 2, 4, 6, 8, 10]" in meshwright("run", dynamic, "a.npy", "b.npy").stdout
    assert "f32[5,3]" in meshwright("run", dynamic, *2 * ["--shape", "f32[5,3]"]).stdout
    assert "--shape" in refusal("run", dynamic)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.npy wide.npy", "argument 1 must be f32[2,3], but wide.npy is f64[2,3]; convert"),
        ("turned.npz", "argument 1 must be f32[2,3], but 'y' in turned.npz is f32[3,2]"),
        ("a.npy", "takes 2 arguments (f32[2,3], f32[2,3]), but the inputs hold 1 array (f32[2,3])"),
        ("absent.npy", "absent.npy: cannot read it: No such file"),
        (".", ".: cannot read it: it is a folder"),
        ("-o y.txt", "y.txt: the name must end in .npy, .npz or .safetensors"),
        ("-o absent/y.npy", "absent/y.npy: cannot write it: No such file"),
        ("-o y.npy -o z.npy", "2 outputs are named, but the number of results is 1"),
        ("-o y.npy -o ./y.npy", "./y.npy is named as an output twice"),
        ("--repeat 0", "--repeat must be a whole number from 1"),
        ("--repeat", "--repeat needs a value"),
        ("--repeat 1 --repeat 2", "--repeat is given twice"),
        ("--verify=no", "--verify takes no value"),
        ("--verfy", "there is no option '--verfy'; did you mean '--verify'?"),
        ("a.npy -i b.npy", "put --input before every input, or before none"),
        ("a.npy b.npy --seed 1", "--seed is for random inputs"),
        ("--threads many", "threads must be a whole number from 1 to 1024, not 'many'"),
        ("--shape 2x3", "--shape: '2x3' is not a shape"),
        ("--shape f32[2,3] --shape f32[4]", "argument 1 must be f32[2,3], not f32[4]"),
    ],
)
def test_a_mistake_is_explained_and_leaves_no_file(program, words, message):
    np.save("wide.npy", A.astype(np.float64))
    np.savez("turned.npz", x=A, y=A.T)
    before = set(os.listdir())
    assert message in refusal("run", program, *words.split())
    assert set(os.listdir()) == before


def test_a_format_that_cannot_hold_the_results():
    assert "holds one array, not 2" in refusal("run", identity("f32", "f32"), "-o", "y.npy")
    assert "cannot hold i4[2]" in refusal("run", identity("2xi4"), "-o", "y.safetensors")


def test_an_array_beyond_memory_is_refused():
    assert "cannot allocate" in refusal("run", identity("1000000x10000000xf32"))


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_output_never_replaces_an_input(program, link):
    link("b.npy", "alias.npy")
    assert "would replace the input b.npy" in refusal(
        "run", program, "a.npy", "b.npy", "-o", "alias.npy"
    )
    np.testing.assert_array_equal(np.load("b.npy"), A)


# JAX warns of any fork once another test has started it. These children run one call, then `exec`.
forks = pytest.mark.filterwarnings("ignore:os.fork")


@forks
def test_a_failed_write_changes_no_output():
    program = identity("f32", "100000xf32")
    Path("small.npy").write_text("old")
    error = refusal(
        *("run", program, "-o", "small.npy", "-o", "large.npy"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert "large.npy: cannot write it: File too large" in error
    assert Path("small.npy").read_text() == "old"
    assert set(os.listdir()) == {program, "small.npy"}


@forks
def test_a_note_for_a_closed_stream_stays_out_of_the_output(program):
    meshwright("run", program, "-o", "y.npy", preexec_fn=lambda: os.close(2))
    assert np.load("y.npy").shape == (2, 3)


@pytest.mark.usefixtures("program")
def test_a_forgotten_program():
    assert "a.npy holds arrays, not a program" in refusal("run", "a.npy", "b.npy")


def test_a_replaced_output_keeps_its_link_and_permissions(program):
    Path("real.npy").touch(mode=0o600)
    os.symlink("real.npy", "y.npy")
    meshwright("run", program, "a.npy", "b.npy", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("real.npy"), 2 * A)
    assert Path("real.npy").stat().st_mode & 0o777 == 0o600


def test_a_flag_overrides_the_environment(program):
    assert "MESHWRIGHT_THREADS must be" in refusal("run", program, env={"MESHWRIGHT_THREADS": "0"})
    meshwright("run", program, "--threads=1", "--dump-dir", "ir", env={"MESHWRIGHT_THREADS": "0"})
    assert list(Path("ir").glob("*/*import.mlir"))


def test_help_and_version():
    assert re.match(r"meshwright \d+\.\d+\.\d+ \(build \w{16}", meshwright("--version").stdout)
    assert refusal() == meshwright("--help").stdout
    assert "did you mean 'compile'?" in refusal("compil")
    for command in "run", "check", "compile":
        text = meshwright(command, "--help").stdout
        assert text.startswith(f"Usage: meshwright {command} ")
        assert "--dump-dir" in text
        assert max(map(len, text.splitlines())) <= 80


def test_long_work_shows_progress_on_a_terminal_and_a_kill_leaves_no_output():
    program = loop(2**62, "%next = stablehlo.cosine %x : tensor<64xf32>")
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [COMMAND, "run", program, "-o", "y.npy"], stderr=theirs, env={"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        while b"running (" not in shown:
            shown += os.read(ours, 1024)
        process.kill()
    os.close(ours)
    assert not Path("y.npy").exists()


def test_a_profile_names_the_line_of_each_kernel(program):
    table = meshwright("run", program, "--profile", "--repeat", 3, "--trace", "trace.json").stdout
    assert re.search(r"ms in 3 runs.* GFLOP/s", table)
    assert re.search(r"100% +3 .*elementwise +f32\[2,3\].* sub +program.mlir:\d", table)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert [event["ph"] for event in events] == ["M", "X", "X", "X"]


def test_a_trace_overwrites_no_input(program):
    assert "would overwrite a.npy" in refusal("run", program, "a.npy", "b.npy", "--trace", "a.npy")
