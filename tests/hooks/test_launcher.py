"""The launchers on a machine that is not ready for them."""

import os
import shutil
import subprocess

from harness import __version__
from support import missions, tools


def test_concurrent_first_starts_build_the_environment_once(tmp_path):
    env = tools.installer_env() | {"HARNESS_CACHE": str(tmp_path / "a cache")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    starts = [subprocess.Popen([tools.HARNESS, "--version"], env=env, **pipes) for _ in range(4)]
    said = "".join(start.communicate()[0] for start in starts)
    assert (said.count(f"harness {__version__}"), said.count("first use")) == (4, 1)


def test_the_first_line_of_the_pins_names_them(box):
    stamp, pins = (tools.ROOT / "requirements.txt").read_text().split("\n", 1)
    assert stamp == f"# {box.run(['git', 'hash-object', '--stdin'], stdin=pins).out[:12]}"


def installed(box, *left_out):
    plugin = box.folder / "my plugins" / "0.1.0"
    for name in ("bin", "hooks", "src"):
        shutil.copytree(tools.ROOT / name, plugin / name, ignore=shutil.ignore_patterns(*left_out))
    shutil.copy(tools.ROOT / "requirements.txt", plugin)
    return plugin


def test_a_read_only_plugin_keeps_its_compiled_modules_in_the_cache(box):
    plugin = installed(box, "__pycache__")
    (plugin / "src/harness").chmod(0o555)
    # A cache of its own, since the usual one is shared with the other tests.
    shared = tools.CACHE / f"env-{(plugin / 'requirements.txt').read_text().split()[1]}"
    environment = box.folder / "own cache" / shared.name
    environment.mkdir(parents=True)
    for name in ("python", "site"):
        (environment / name).symlink_to(shared / name)
    heeding_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = box.run([*heeding_modes, plugin / "bin/harness", "--version"], env={"HARNESS_CACHE": environment.parent})
    assert done.text == f"harness {__version__}\n"
    assert list(environment.glob("bytecode/**/harness/cli/main.*.pyc"))
    assert not list(plugin.rglob("*.pyc"))


def test_a_sandboxed_session_compiles_an_updated_plugin_for_the_commands_that_cannot(box):
    plugin = installed(box, "claim.*.pyc")
    box.opt_in()
    compiled = []
    for enabled in (False, True):
        box.write({".claude/settings.json": {"sandbox": {"enabled": enabled}}})
        box.hook("SessionStart", env={"CLAUDE_PLUGIN_ROOT": str(plugin)})
        compiled.append(len(list(plugin.glob("src/harness/cli/commands/__pycache__/claim.*.pyc"))))
    assert compiled == [0, 1]


def test_a_version_named_folder_with_a_space_a_link_and_the_c_locale_all_work(box):
    plugin = installed(box)
    (box.home / "harness").symlink_to(plugin / "bin/harness")
    missions.set_up(box)
    missions.plan(box, missions.task("T1", title="Caf\u00e9"))
    c_locale = {"LANG": "C", "LC_ALL": "C"}
    assert "Caf\u00e9" in box.run([box.home / "harness", "run"], env=c_locale).out
    event = f'{{"cwd":"{box.root}","tool_name":"Bash","tool_input":{{"command":"git commit -m caf\u00e9"}}}}'
    assert "harness merge" in box.run([plugin / "hooks/launch", "pre_tool_use"], stdin=event, env=c_locale).err
