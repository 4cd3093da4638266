"""Ctrl-C while compiled code runs."""

import textwrap

import pytest

PRELUDE = """
import signal, threading, time
# A process that a shell started in the background inherits an order to ignore SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)

@jax.jit
def spin(x, trips):
    # With a negative number of trips it never ends.
    step = lambda state: (jnp.sin(state[0]) + state[0].mean(), jnp.maximum(state[1] - 1, -1))
    return jax.lax.while_loop(lambda state: state[1] != 0, step, (x, trips))[0]

def press_soon():
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()

def interrupt(action):
    try:
        press_soon()
        action()
    except KeyboardInterrupt:
        return
    raise AssertionError("it was not interrupted")

def outcome(array):
    try:
        array.block_until_ready()
    except jax.errors.JaxRuntimeError as error:
        return "interrupted" if "was interrupted" in str(error) else str(error)
    return "finished"

spread = jax.NamedSharding(jax.sharding.Mesh(jax.devices(), "i"), jax.P("i"))
x = jax.device_put(np.ones(64, np.float32), spread)
"""


@pytest.fixture
def run(run_script):
    return lambda code, **environment: run_script(
        PRELUDE + textwrap.dedent(code), **environment
    ).split()


@pytest.mark.parametrize("devices", ["1", "2"])
def test_an_endless_loop_gives_its_devices_back(run, devices):
    script = """
        stuck = spin(x, -1)
        queued = [spin(x, -1), stuck + 1]
        interrupt(lambda: np.asarray(stuck))
        print(x.sum(), *map(outcome, [stuck, *queued]))

        # After brief runs, a program runs on the thread that calls it.
        for _ in range(5):
            spin(x, 1).block_until_ready()
        interrupt(lambda: spin(x, -1).block_until_ready())

        # A launch waits while the queue is full. A notebook sets the handler before each cell.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupt(lambda: [spin(x, -1) for _ in range(100)])
        print(spin(x, 0).sum())
        """
    assert run(script, MESHWRIGHT_DEVICES=devices) == ["64.0", *3 * ["interrupted"], "64.0"]


def test_a_program_with_its_own_handler_loses_nothing(run):
    script = """
        signal.signal(signal.SIGINT, lambda *_: print("handled"))
        stuck = spin(x, -1)
        press_soon()
        time.sleep(1.5)
        print(stuck.is_ready())
        """
    assert run(script) == ["handled", "False"]
