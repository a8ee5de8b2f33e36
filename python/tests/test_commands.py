"""The package over files and names."""

import json
import os
import pickle
import pty
import select
import signal
import subprocess
import sys
from datetime import timedelta

import pytest
import ringfence


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "ringfence", *arguments], capture_output=True, text=True).stdout


def test_a_result_is_the_commands_json_and_text():
    result = ringfence.gate("blind", "ring:gap=0.1", rollouts=300, seed=7, tolerance=[1e-9] * 5, timeout=timedelta(1))
    arguments = "gate blind --world ring:gap=0.1 --rollouts 300 --seed 7 --tolerance 1e-9,1e-9,1e-9,1e-9,1e-9".split()
    assert result == json.loads(command(*arguments, "--json"))
    assert f"{result}\n" == command(*arguments)
    assert not result and not result.passed and result.rarity.low < result.rarity.value
    assert len(result.counterexamples[0].state) == 4


def test_check_fails_with_the_diagnosis(examples):
    result = ringfence.audit(examples / "blind_ring.py", "ring", planner=["shooting"])
    assert result.check("costly").class_ == "blind"
    assert pickle.loads(pickle.dumps(result)).exit_status == 1
    for verdicts in ((), ("exact", "gauge")):
        with pytest.raises(AssertionError, match="costly: planning with this model"):
            result.check(*verdicts)
    assert "&lt;svg" in result._repr_html_()
    ringfence.audit(["truth", examples / "filled_ring.py"], "ring", require="proof").check()


def test_errors_are_exceptions(tmp_path):
    with pytest.raises(ringfence.Error, match="rnig"):
        ringfence.audit("blind", "rnig")
    with pytest.raises(ringfence.Error, match="--rollouts"):
        ringfence.gate("blind", "ring", rollouts=-1)
    with pytest.raises(ringfence.Error, match="--help"):
        ringfence.gate("--help", "ring")
    (tmp_path / "stuck.py").write_text("import time\ndef step(s, a): time.sleep(99)\ndef reward(s): return 0")
    with pytest.raises(ringfence.Timeout, match="stuck.py:2"):
        ringfence.gate(tmp_path / "stuck.py", "ring", timeout=0.5)


def test_commands_without_a_model(tmp_path):
    assert "ring" in [world.name for world in ringfence.worlds().worlds]
    assert "HORIZON" in ringfence.init("cart").source
    ringfence.reach("filled", "ring", certificate=tmp_path / "proof")
    assert ringfence.verify(tmp_path / "proof").valid


def test_progress_shows_and_ctrl_c_stops_the_run():
    ours, theirs = pty.openpty()
    script = "import ringfence, sys\ntry: ringfence.gate('blind', 'ring', rollouts=10**9)\n"
    script += "except KeyboardInterrupt:\n import os\n try: os.wait()\n except ChildProcessError: sys.exit(42)"
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n" + script
    with subprocess.Popen([sys.executable, "-c", script], stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 42
    assert b"gate |" in shown


@pytest.mark.parametrize("fate", [signal.SIGTERM, signal.SIGKILL])
def test_the_run_ends_with_its_caller(tmp_path, fate):
    # The model never answers, so the binary has nothing to write. It holds a FIFO open for as long as it lives.
    alive, model = tmp_path / "alive", tmp_path / "model.py"
    os.mkfifo(alive)
    model.write_text(f"import signal\nheld = open({str(alive)!r}, 'w')\nsignal.pause()\n")
    script = f"import ringfence; ringfence.audit({str(model)!r}, 'ring', trust=True, engine='cpython', timeout=60)"
    with subprocess.Popen([sys.executable, "-c", script]) as caller, open(alive) as fifo:
        caller.send_signal(fate)
        closed, _, _ = select.select([fifo], [], [], 10)
    assert closed


def test_a_call_imports_nothing_heavy():
    script = "import ringfence, sys; ringfence.worlds(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "inspect", "cloudpickle", "ringfence._live"} & set(modules)
