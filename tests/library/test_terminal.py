import signal
import subprocess
import sys

import pytest

PROGRAM = """
import ctypes, signal, threading, time
from linkcast import terminal

def app():
    try:
        {start}
        time.sleep(60)
    finally:
        print("unwound", flush=True)

terminal.GRACE_SECONDS = {grace}
terminal.run(app)
"""
IN_A_CALLBACK = "ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))()"
BESIDE_A_THREAD = "threading.Thread(target=time.sleep, args=[60]).start(); signal.raise_signal(signal.SIGTERM)"


@pytest.mark.parametrize(("start", "grace"), [(IN_A_CALLBACK, 60), (BESIDE_A_THREAD, 1)], ids=["callback", "thread"])
def test_sigterm_unwinds_and_ends_a_program_that_is_compiling(start, grace):
    program = PROGRAM.format(start=start, grace=grace)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=30, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (128 + signal.SIGTERM, "unwound\n", "")
