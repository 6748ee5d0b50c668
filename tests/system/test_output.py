"""What programs print is bounded, and bounding it harms none of them."""

import os
import sys
import time
import tracemalloc

from harness.system import process


def until(condition):
    while not condition():
        time.sleep(0.01)


def test_a_flood_of_output_costs_little_memory_and_keeps_its_start_and_end(tmp_path):
    tracemalloc.start()
    flood = "echo first; yes noise | head -c 39999996; test -p /dev/stdout && echo last >&2"
    done = process.run(flood, cwd=tmp_path, env=os.environ, timeout=200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(done.output) < process.MAX_OUTPUT + 100 and peak < 8 * process.MAX_OUTPUT
    assert done.output.startswith("first\n") and done.output.endswith("noise\nlast\n")
    assert "noise\n[36000" in done.output


def test_a_daemon_that_keeps_the_output_open_is_not_waited_for_and_can_still_print(tmp_path):
    daemon = "until [ -e go ]; do sleep 0.02; done; yes | head -c 300000 && touch lived"
    starter = f"import subprocess; subprocess.Popen({daemon!r}, shell=True, start_new_session=True); print('started')"
    done = process.run([sys.executable, "-c", starter], cwd=tmp_path, env=os.environ, timeout=200)
    (tmp_path / "go").touch()
    assert done.output == "started\n"
    until((tmp_path / "lived").exists)


def test_a_servers_log_keeps_only_its_newest_part(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT", 1000)
    log = tmp_path / "log"
    with process.background("seq 5000 >all; cat all; touch printed; sleep 200", cwd=tmp_path, env=os.environ, log=log):
        until(lambda: (tmp_path / "printed").exists() and log.stat().st_size <= 1000)
    assert log.read_text().endswith("4999\n5000\n")
