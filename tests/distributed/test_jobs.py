import shutil
import socket
import sys

import numpy as np
import pytest
from launching import MPICH, OPEN_MPI, ROOT, TOOLS, launch, output_of, scenario

PROGRAM = """
func.func @main(%x: tensor<6x10xf32>, %y: tensor<10x6xf32>) -> tensor<6x6xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0]
      : (tensor<6x10xf32>, tensor<10x6xf32>) -> tensor<6x6xf32>
  return %0 : tensor<6x6xf32>
}
"""


@pytest.mark.parametrize("launcher", [OPEN_MPI, MPICH], ids=["open_mpi", "mpich"])
def test_transport(launcher):
    if launcher is MPICH and not shutil.which(MPICH[0]):
        pytest.skip("MPICH is not installed beside Open MPI")
    output = output_of(3, TOOLS / "distributed_test", launcher=launcher)
    assert output.count("PASSED") == 3
    assert "SKIPPED" not in output


@pytest.mark.parametrize("example", ["sharded_training", "pipelined_transformer"])
def test_losses_do_not_depend_on_the_processes(example):
    command = sys.executable, ROOT / "examples" / f"{example}.py", "--steps", "3"
    one, two, four = (output_of(count, *command, devices=4 // count) for count in (1, 2, 4))
    assert one.count("loss") == 3
    assert one == two == four


def test_processes_form_one_jax_job():
    output_of(2, *scenario("one_job"), devices=2)


def test_a_callback_runs_in_one_process():
    output_of(2, *scenario("callbacks"), devices=2)


def test_shards_cross_processes_into_another_order():
    output_of(2, *scenario("listed_orders"), devices=2)


@pytest.mark.parametrize("halves", [("0,1", "2,3"), ("0,2", "3,1")], ids=["within", "across"])
def test_arrays_on_several_meshes(halves):
    output_of(2, *scenario("meshes_apart", *halves), devices=2)


def test_each_process_keeps_to_a_budget():
    output_of(2, *scenario("over_budget"), devices=2)


@pytest.fixture
def with_jax_distributed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return scenario("with_jax_distributed", str(server.getsockname()[1]))


def test_jax_distributed_may_be_initialised_too(with_jax_distributed):
    output_of(2, *with_jax_distributed)


def test_jax_distributed_alone_does_not_join_processes(with_jax_distributed):
    job = launch(2, "env", "-u", "OMPI_COMM_WORLD_SIZE", *with_jax_distributed)
    assert "Meshwright joins processes through MPI; start them with mpirun" in job.stderr


def test_the_program_may_start_and_end_mpi_itself():
    output_of(2, *scenario("with_own_mpi"))


def test_processes_may_work_alone():
    output_of(2, *scenario("alone"), mpi="off")


def test_the_command_divides_a_program_among_processes(tmp_path):
    program = tmp_path / "product.mlir"
    program.write_text(PROGRAM)
    run = TOOLS / "meshwright", "run", program
    sharded = *run, "--mesh", "x=2,y=2", "--layout", "0=y,x", "--layout", "1=x,-", "--verify"
    output_of(1, *sharded, "-o", tmp_path / "one.npy", devices=4)
    assert output_of(3, *sharded, "-o", tmp_path / "three.npy").count("verified") == 1
    np.testing.assert_array_equal(np.load(tmp_path / "three.npy"), np.load(tmp_path / "one.npy"))

    assert "has fewer devices (1) than the job has processes (2)" in launch(2, *run).stderr
    assert "Set MESHWRIGHT_MPI to" in launch(2, *run, mpi=tmp_path / "missing.so").stderr
