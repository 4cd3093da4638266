import functools
import gc
import threading
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify, io_callback

from agreement import ALL, arrays, check_xla


def pure(function, x, **options):
    return jax.pure_callback(function, jax.ShapeDtypeStruct(x.shape, x.dtype), x, **options)


@jax.custom_jvp
def sine(x):
    return pure(np.sin, x, vmap_method="expand_dims")


sine.defjvps(lambda tangent, _, x: pure(np.cos, x, vmap_method="sequential") * tangent)


def test_pure_callbacks_agree_with_xla():
    cases = {
        "plain": lambda x: sine(x.T) + 1,
        "empty": lambda x: sine(x[:0]),
        "no_arguments": lambda x: jax.pure_callback(lambda: np.float32(2), x[0, 0]),
        "scanned": lambda x: lax.scan(lambda c, row: (sine(c + row), c), x[0], x),
        "in_branch": lambda x: lax.cond(x.sum() < 1e3, sine, jnp.cos, x),
        "gradient": jax.vmap(jax.grad(lambda row: sine(row).sum())),
        "using_jax": lambda x: pure(jax.jit(lambda y: jnp.sort(y) * 2), x),
    }
    check_xla(cases, *arrays("float32", (3, 5)))


def test_every_type_goes_there_and_back():
    values = [arrays(name, (2, 3))[0] for name in ALL]
    values += [np.arange(-3, 3).astype(name) for name in (jnp.int4, jnp.float8_e5m2)]
    flip = lambda x: pure(lambda y: np.asarray(y)[::-1], x)  # noqa: E731
    for got, value in zip(jax.jit(lambda *xs: [*map(flip, xs)])(*values), values, strict=True):
        assert got.dtype == value.dtype
        np.testing.assert_array_equal(np.asarray(got).astype(complex), value[::-1].astype(complex))


@pytest.mark.parametrize("ordered", [False, True])
def test_effects_happen_once_each_and_in_order(ordered):
    log = []

    def note(x):
        io_callback(lambda y: log.append(int(y)), None, x, ordered=ordered)

    def step(total, i):
        note(i)
        note(7)
        note(7)
        lax.cond(i == 1, lambda: note(100), lambda: None)
        return total + i, None

    @jax.jit
    def program(n):
        note(jnp.ones((200, 200), int).sum() * n)
        note(lax.scan(step, 0, jnp.arange(3))[0])
        lax.while_loop(lambda i: (note(-i), i < n)[1], lambda i: i + 1, 0)

    program(1)
    assert log == [40000, 0, 7, 7, 1, 7, 7, 100, 2, 7, 7, 3, 0, -1]


def test_a_loop_that_makes_no_trips_calls_nothing():
    log = []
    spy = lambda x: (log.append(x), x)[1]  # noqa: E731
    loop = jax.jit(lambda x, n: lax.fori_loop(0, n, lambda _, y: y + pure(spy, x), x))
    assert (loop(1.0, 0), log) == (1, [])


def test_arguments_may_be_kept():
    kept = []
    lax.fori_loop(0, 3, lambda _, x: (jax.debug.callback(kept.append, x), x + 1)[1], jnp.zeros(99))
    assert [x[98] for x in kept] == [0, 1, 2]


def test_printing(capsys):
    def square(x):
        jax.debug.print("x={x}", x=x)
        return x * x

    print("before")
    jax.jit(jax.vmap(jax.grad(square)))(jnp.arange(2.0))
    print("after")
    assert capsys.readouterr().out.split() == ["before", "x=0.0", "x=1.0", "after"]


@pytest.mark.parametrize("call", [pure, lambda f, x: io_callback(f, x, x, ordered=True)])
def test_an_exception_ends_the_run_and_spoils_no_other(call):
    def refuse(x):
        if x < 0:
            raise ValueError("too small")
        return x

    loop = jax.jit(lambda n: lax.fori_loop(0, n, lambda _, x: call(refuse, x) - 1, jnp.int32(2)))
    with pytest.raises(jax.errors.JaxRuntimeError, match="ValueError: too small"):
        loop(2**62)
    assert loop(3) == -1
    jax.effects_barrier()


def test_a_result_of_the_wrong_shape_is_an_error():
    with pytest.raises(jax.errors.JaxRuntimeError, match="shape"):
        pure(lambda x: np.zeros(9), jnp.zeros(2))


def test_a_callback_may_compute_on_the_device_that_waits_for_it():
    table = jax.device_put(np.arange(4.0), jax.devices()[0])
    double = jax.jit(lambda x: pure(np.negative, x) * -2, donate_argnums=0)
    look_up = lambda i: np.asarray(double(table + 1))[int(i)]  # noqa: E731
    program = jax.jit(lambda x: lax.map(functools.partial(pure, look_up), x))
    for _ in range(3):
        assert program(table).tolist() == [2, 4, 6, 8]


def test_contexts_are_the_same_on_any_thread():
    def program(x):
        return pure(lambda y: jnp.negative(y) + jnp.arange(2.0), x)

    with jax.enable_x64(False), jax.set_mesh(jax.make_mesh((1,), ("x",))):
        # A run that has proved brief moves to the caller's thread.
        results = [jax.jit(program)(jnp.ones(2)).tolist() for _ in range(20)]
    assert results == [[-1, 0]] * 20


def test_threads_call_back_at_once():
    program, results = jax.jit(lambda x: pure(np.negative, x)), {}

    def work(number):
        results[number] = [int(program(number + i)) for i in range(50)]

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: [-number - i for i in range(50)] for number in range(4)}


def test_a_callable_lives_as_long_as_its_executable():
    class Negation:
        def __call__(self, x):
            return -np.asarray(x)

    function = Negation()
    alive = weakref.ref(function)
    compiled = jax.jit(functools.partial(pure, function)).lower(1.0).compile()
    del function
    jax.clear_caches()
    gc.collect()
    assert compiled(2.0) == -2
    del compiled
    jax.clear_caches()
    # jaxlib drops its references during a later call.
    jnp.zeros(2).block_until_ready()
    gc.collect()
    assert alive() is None


def test_checks():
    def root(x):
        checkify.check(x < 10, "{x} is too large", x=x)
        return jnp.sqrt(x)

    checked = jax.jit(checkify.checkify(root, checkify.all_checks))
    assert checked(4.0)[0].get() is None
    assert "nan generated by primitive: sqrt" in checked(-4.0)[0].get()
    assert "11.0 is too large" in checked(11.0)[0].get()
    with jax.debug_nans(True), pytest.raises(FloatingPointError, match="log"):
        jax.jit(lambda x: jnp.log(x) + 1)(-1.0)


def test_exit_with_callbacks_in_flight(run_script):
    script = """
        import threading, time
        started = threading.Event()

        def slow(x):
            started.set()
            time.sleep(0.01)

        def forever(x):
            body = lambda y: (jax.debug.callback(slow, y), y)[1]
            return jax.lax.while_loop(lambda y: y > 0, body, x)

        threading.Thread(target=jax.jit(forever), args=(1,), daemon=True).start()
        started.wait()
        jax.debug.print("{}", jax.device_put(5, jax.devices()[1]) + 0)
    """
    assert run_script(script, MESHWRIGHT_DEVICES="2") == "5"


def test_the_cache_on_disk_keeps_no_callback(run_script, tmp_path):
    script = "jax.jit(lambda x: jax.debug.print('{}', x))(np.float32(3))"
    assert run_script(script, MESHWRIGHT_CACHE_DIR=str(tmp_path)) == "3.0"
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == []


def test_under_a_memory_budget(run_script):
    script = """
        @jax.jit
        def program(n):
            large = jnp.sin(jnp.arange(4 << 20, dtype=np.float32) * n).reshape(2048, 2048)
            jax.debug.print("{}", n)
            block = jnp.linalg.qr(large[:64, :64] + jnp.eye(64))[0]
            jax.debug.print("{:.0f}", (block * block).sum())
            return large.T + large * jax.pure_callback(np.negative, n, n)

        print(np.abs(np.diagonal(program(1.0))).max())
    """
    assert run_script(script, MESHWRIGHT_MEMORY="8MiB").split() == ["1.0", "64", "0.0"]
