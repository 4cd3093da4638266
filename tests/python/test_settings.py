import jax
import jax.numpy as jnp
import numpy as np
import pytest

import meshwright

X = np.linspace(0, 1, 100_000)


@pytest.fixture(autouse=True)
def _restore_defaults():
    jax.devices()
    yield
    meshwright.configure(dump_dir=None, fuel=None)


def compile_afresh():
    return jax.jit(lambda x: jnp.tanh(jnp.exp(x) * 2 + x).sum()).lower(X).compile()


def test_the_versions_agree():
    assert jax.devices()[0].client.platform_version.splitlines()[-1] == meshwright.__version__


def test_dump_dir_receives_each_stage(tmp_path):
    folder = tmp_path / "not there yet"
    meshwright.configure(dump_dir=folder)
    compile_afresh()
    dumps = sorted(folder.rglob("*.mlir"))
    assert sum("tanh" in dump.read_text() for dump in dumps) >= 3

    meshwright.configure(dump_dir=None)
    compile_afresh()
    assert sorted(folder.rglob("*.mlir")) == dumps


def test_fuel_limits_fusion_and_never_changes_the_result():
    scratch = {}
    for fuel in (0, 1, 2, None):
        meshwright.configure(fuel=fuel)
        compiled = compile_afresh()
        assert float(compiled(X)) == pytest.approx(np.tanh(np.exp(X) * 2 + X).sum(), rel=1e-12)
        scratch[fuel] = compiled.memory_analysis().temp_size_in_bytes
    assert scratch[None] < X.nbytes <= scratch[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threads": 0}, "threads must be a whole number from 1 to 1024, not '0'"),
        ({"fuel": 1.5}, "fuel must be a whole number from 0 up, not '1.5'"),
        ({"dump_dir": __file__}, "dump_dir must be a folder"),
        ({"thread": 2}, "there is no setting 'thread'; the settings are threads, "),
    ],
)
def test_a_bad_setting_names_itself_and_what_is_allowed(settings, message):
    with pytest.raises(ValueError, match=message):
        meshwright.configure(**settings)


def test_threads_cannot_change_after_the_start():
    with pytest.raises(RuntimeError, match="threads cannot change once JAX has started"):
        meshwright.configure(threads=1000)


def test_the_environment_and_recovering_from_a_bad_one(run_script, tmp_path):
    output = run_script(
        """
        import meshwright, pathlib
        try:
            jnp.ones(3)
        except RuntimeError as error:
            print(error)
        meshwright.configure(threads=7)
        print(jnp.ones((999, 999)).sum())
        names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
        print(names.count("meshwright-work\\n"))
        """,
        MESHWRIGHT_THREADS="lots",
        MESHWRIGHT_DUMP_DIR=str(tmp_path),
    )
    error, total, helpers = output.splitlines()
    assert "MESHWRIGHT_THREADS must be a whole number from 1 to 1024, not 'lots'" in error
    assert (total, helpers) == ("998001.0", "6")
    assert any(tmp_path.iterdir())


def test_cache_dir_serves_a_later_process(run_script, tmp_path):
    script = """
        step = lambda _, y: y * np.arange(99.0)
        print(jax.jit(lambda x: jax.lax.fori_loop(0, 3, step, x).sum())(np.ones(99)))
    """
    outputs, files = [], []
    for _ in range(2):
        outputs.append(run_script(script, MESHWRIGHT_CACHE_DIR=str(tmp_path)))
        files.append({path.name: path.stat().st_ino for path in tmp_path.iterdir()})
    assert [float(output) for output in outputs] == [pytest.approx((98 * 99 / 2) ** 2)] * 2
    assert files[0] == files[1] != {}
