"""`harness check` and its command gates."""

import pytest

NO_BAD = "! grep -n bad README.md"


def on_branch(box, files):
    box.git("switch", "-qc", "work")
    box.commit(files)


def gate(done, name):
    return next(report for report in done.json["gates"] if report["gate"] == name)


def test_a_failing_command_fails_the_check_with_the_end_of_its_output(box):
    box.opt_in(gates={"lint": {"run": NO_BAD}})
    box.harness("check")
    on_branch(box, {"README.md": "bad\n"})
    done = box.harness("check", "--json", expect=1)
    assert done.json["status"] == "failed"
    assert gate(done, "lint")["findings"][0]["detail"] == "1:bad"


def test_the_work_is_judged_merged_with_the_moved_tip(box):
    box.opt_in(gates={"lint": {"run": "! test -f a -a -f b"}})
    on_branch(box, {"a": ""})
    box.harness("check")
    box.git("switch", "-q", "main")
    box.commit({"b": ""})
    box.git("switch", "-q", "work")
    box.harness("check", expect=1)


def test_a_conflict_with_the_tip_names_the_paths(box):
    box.opt_in()
    on_branch(box, {"README.md": "mine\n"})
    box.git("switch", "-q", "main")
    box.commit({"README.md": "theirs\n"})
    box.git("switch", "-q", "work")
    assert "conflicts with main in:\n  README.md" in box.harness("check", expect=1).err


def test_uncommitted_changes_are_left_out_and_kept(box):
    box.opt_in({"sub/file": ""}, gates={"lint": {"run": NO_BAD}})
    box.write({"README.md": "bad\n"})
    assert "Leaving out 1 uncommitted change" in box.harness("check", cwd=box.root / "sub").err
    assert (box.root / "README.md").read_text() == "bad\n"


def test_the_work_cannot_supply_its_own_gates(box):
    box.opt_in(gates={"lint": {"run": NO_BAD}})
    on_branch(box, {"README.md": "bad\n", ".harness/config.yaml": {"version": 1, "gates": {}}})
    box.harness("check", expect=1)


def test_a_config_can_be_tried_before_it_is_committed(box):
    box.commit({"README.md": "bad\n"})
    box.write({"try.yaml": {"version": 1, "gates": {"lint": {"run": NO_BAD, "paths": ["src/**"], "only": "door"}}}})
    assert "harness init --yes" in box.harness("check", expect=2).err
    assert "1:bad" in box.harness("check", "--config", "try.yaml", expect=1).out


def test_a_base_that_fails_the_same_way_is_not_the_workers_fault(box):
    noisy = f'echo "$PWD/README.md $HARNESS_WORKSPACE :$PORT in $$ms"; {NO_BAD}'
    box.opt_in({"README.md": "bad\n"}, gates={"lint": {"run": noisy}})
    on_branch(box, {"other": ""})
    report = gate(box.harness("check", "--json", expect=2), "lint")
    assert report["status"] == "error"
    assert report["findings"][0]["detail"].startswith("README.md $HARNESS_WORKSPACE :$PORT in ")
    box.commit({"README.md": "bad\nbad too\n"})
    assert "on the base too, but differently" in box.harness("check", expect=1).out


def test_a_silent_failure_is_the_workers(box):
    box.opt_in(gates={"made": {"run": "test -f wanted"}})
    on_branch(box, {"other": ""})
    box.harness("check", expect=1)


def test_a_pass_is_cached_and_a_failure_is_not(box):
    runs, server = box.folder / "runs", box.folder / "server"
    box.opt_in(gates={"lint": {"run": f"echo run >> {runs}; cat {server}"}})
    box.harness("check", expect=1)
    server.touch()
    box.harness("check")
    box.commit(message="The same tree")
    box.harness("check")
    assert len(runs.read_text().split()) == 2
    box.harness("check", "--fresh")
    assert len(runs.read_text().split()) == 3


def test_a_machine_that_broke_after_the_base_passed_is_not_the_workers_fault(box):
    server = box.folder / "server"
    server.touch()
    box.opt_in(gates={"lint": {"run": f"cat {server}"}})
    box.harness("check")
    server.unlink()
    on_branch(box, {"other": ""})
    box.harness("check", expect=2)


@pytest.mark.parametrize("change", [{"setup": "true"}, {"env": {"MODE": "b"}}, {}])
def test_the_cache_knows_the_set_up_and_the_copied_files(box, change):
    runs = box.folder / "runs"
    config = {"version": 1, "copy": [".env"], "gates": {"lint": {"run": f"echo run >> {runs}"}}}
    box.commit({".gitignore": ".env\n*.yaml\n", ".env": "A=1\n", "try.yaml": config})
    box.harness("check", "--config", "try.yaml")
    box.write({"try.yaml": config | change} if change else {".env": "A=2\n"})
    box.harness("check", "--config", "try.yaml")
    assert len(runs.read_text().split()) == 2


def test_a_failed_set_up_is_an_error_unless_the_work_broke_it(box):
    registry = box.folder / "registry"
    box.opt_in(setup=f"cat {registry} && {NO_BAD}", gates={"lint": {"run": "true"}})
    on_branch(box, {"README.md": "bad\n"})
    assert "The set-up command" in box.harness("check", expect=2).out
    registry.touch()
    assert "works without this change, and fails with it\n    1:bad" in box.harness("check", expect=1).out


def test_copied_secrets_are_masked_in_reports(box):
    env = 'export TOKEN="hunter-two" # ours\nURL=postgres://app:s3cr3tpw@db/app\nMODE=development\n'
    run = ". ./.env; echo $TOKEN $MODE; echo $URL | cut -d@ -f1; false"
    box.opt_in({".gitignore": ".env\n", ".env": env}, copy=[".env"], gates={"lint": {"run": run}})
    detail = gate(box.harness("check", "--json", expect=1), "lint")["findings"][0]["detail"]
    assert detail == "[secret] development\npostgres://app:[secret]"


def test_env_also_overrides_a_copied_dotenv_file(box):
    box.opt_in(
        {".gitignore": ".env\n", ".env": "KEPT=1\nexport DB=mine\n"},
        copy=[".env"],
        env={"DB": "a b_$HARNESS_WORKSPACE"},
        gates={"lint": {"run": '. ./.env; test "$KEPT $DB" = "1 a b_$HARNESS_WORKSPACE"'}},
    )
    box.harness("check")
    assert (box.root / ".env").read_text() == "KEPT=1\nexport DB=mine\n"
