"""Long use. `make test` runs a small share of each test, and `make soak` all of it."""

import textwrap

import pytest

sizes = pytest.mark.parametrize(
    "share", [0.05, pytest.param(1, marks=pytest.mark.soak)], ids=["quick", "full"]
)

PRELUDE = """
import concurrent.futures, ctypes, gc, threading

def footprint():
    "Bytes in RAM, mappings, threads and open files."
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    resident = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
    counts = [len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd")]
    return np.array([resident, len(open("/proc/self/maps").readlines()), *counts])

def print_growth(action, count):
    for number in range(count // 4):
        action(number)
    before = footprint()
    for number in range(count // 4, count // 4 + count):
        action(number)
    print(*footprint() - before)

spread = jax.NamedSharding(jax.sharding.Mesh(jax.devices(), "i"), jax.P("i"))
"""


def assert_flat(output, most_bytes):
    resident, mappings, threads, files = map(int, output.split())
    assert resident < most_bytes
    assert mappings < 30
    assert threads <= 0
    assert files == 0


@sizes
@pytest.mark.parametrize("devices", ["1", "2"])
def test_memory_is_flat_over_100_000_calls(run_script, share, devices):
    script = f"""
        step = jax.jit(lambda x, y: (x + y, (x * y).sum()), donate_argnums=0)
        ones = np.ones(512, np.float32)
        state = jax.device_put(0 * ones, spread)

        def call(number):
            global state
            state, total = step(state, ones)
            assert float(total) == 512 * number

        print_growth(call, {int(100_000 * share)})
        """
    output = run_script(PRELUDE + textwrap.dedent(script), MESHWRIGHT_DEVICES=devices)
    assert_flat(output, most_bytes=1 << 20)


@sizes
def test_memory_is_flat_over_2000_compilations(run_script, share):
    script = f"""
        def compile_and_run(number):
            def program(x):
                x = jax.lax.fori_loop(0, 3, lambda i, x: x + number, x)
                return (x @ x.T).max(), jnp.sort(x.ravel())[0]

            width = number % 31 + 1
            most, least = jax.jit(program)(np.zeros((4, width), np.int32))
            assert (int(most), int(least)) == (9 * number**2 * width, 3 * number)
            # JAX's own caches hold thousands of traces.
            if number % 25 == 24:
                jax.clear_caches()

        print_growth(compile_and_run, {int(2000 * share)})
        """
    assert_flat(run_script(PRELUDE + textwrap.dedent(script)), most_bytes=4 << 20)


@sizes
def test_threads_share_programs_arrays_and_devices(run_script, share):
    script = f"""
        add = jax.jit(lambda x, y: x + y, donate_argnums=0)
        places = [spread, *jax.devices()]
        shared = {{size: jax.device_put(np.ones(size, np.int32), spread) for size in (8, 100_000)}}

        def work(seed):
            rng = np.random.default_rng(seed)
            ones = [*shared.values()][seed % 2]
            x = jnp.zeros_like(ones)
            for count in range(1, {int(2000 * share)}):
                place = places[rng.integers(len(places))]
                x = add(jax.device_put(x, place), jax.device_put(ones, place))
                if rng.random() < 0.3:
                    assert (np.asarray(x) == count).all()
                if rng.random() < 0.02:
                    assert jax.jit(lambda x: (x - seed).sum())(x) == (count - seed) * x.size
            return int(x.max())

        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            print(*set(pool.map(work, range(6))))
        """
    output = run_script(PRELUDE + textwrap.dedent(script), MESHWRIGHT_DEVICES="2")
    assert int(output) == int(2000 * share) - 1


@sizes
def test_exit_with_collectives_and_copies_in_flight(run_script, share):
    script = """
        import time
        x = jax.device_put(np.ones(100_000, np.float32), spread)
        endless = jax.jit(lambda x: jax.lax.while_loop(lambda x: x.max() < 2, jnp.sin, x))
        brief = jax.jit(lambda x: x - x.mean())
        results = [brief(x) for _ in range(10)]
        stuck = endless(x)
        results += [brief(stuck), jax.device_put(stuck.addressable_data(0), jax.devices()[1])]
        time.sleep(np.random.uniform(0, 0.01))
        print(stuck.is_ready())
        """
    for _ in range(int(20 * share)):
        assert run_script(PRELUDE + textwrap.dedent(script), MESHWRIGHT_DEVICES="2") == "False"
