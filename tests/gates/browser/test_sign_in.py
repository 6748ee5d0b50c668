import json

from support.web import SITE, files_of, gate, qa, scenario, verdicts

PASSWORD = 'correct "horse" & staple'
SIGN_IN = scenario(
    "HP-sign-in",
    "open: /sign-in.html",
    "fill: {label: Password, secret: QA_PASSWORD}",
    "click: Sign in",
    "see: Welcome back",
)


def set_up(web, files, **options):
    env = {"SIGN_INS": str(web.folder / "sign-ins"), "RIGHT_PASSWORD": PASSWORD}
    gates = gate(sign_in="HP-sign-in", step_timeout=3, **options)
    web.opt_in(files_of(SITE) | SIGN_IN | files | {".gitignore": ".env\n"}, gates=gates, env=env, copy=[".env"])


def test_the_seed_runs_and_one_sign_in_serves_every_scenario(web):
    stored = 'see: Theme dark "large"'
    files = scenario("HP-a", "open: /account", "see: Welcome back", stored, device=["desktop", "mobile"])
    # A home page that sends away whoever has no storage must not run while the session is put back.
    files["index.html"] = "<script>if (!localStorage.theme) location = `//127.0.0.1:${location.port}/x`</script>"
    files |= scenario("HP-guest", "open: /account", "see: Please sign in", session="none")
    files |= scenario("HP-own", "open: /account", "see: Welcome back", session="own")
    files |= scenario("HP-seeded", "open: /seeded.html", "see: Seeded for http://localhost")
    files |= scenario("ERR-leak", "open: /account", "see: Something else")
    set_up(web, files, seed='echo "Seeded for $HARNESS_URL" > seeded.html')
    web.write({".env": f"QA_PASSWORD='{PASSWORD}'\n"})
    report = qa(web, expect=1)
    assert [name for name, verdict in verdicts(report).items() if verdict != "passed"] == ["ERR-leak desktop"]
    assert (web.folder / "sign-ins").read_text().count("sign-in") == 2  # the shared one, and HP-own's
    assert "[secret]" in report["findings"][0]["detail"]
    assert "horse" not in json.dumps(report)
    assert "0123456789abcdef" not in json.dumps(report)


def test_a_failed_sign_in_is_one_finding_and_shows_no_secret(web):
    set_up(web, scenario("HP-a", "open: /account", "see: Welcome back"))
    pictures = []
    for password in ('wrong "pony" one', 'wrong "pony" two'):
        report = qa(web, "HP-a", expect=1, env={"QA_PASSWORD": password})
        assert verdicts(report) == {"HP-sign-in desktop": "failed", "HP-a desktop": "skipped"}
        (finding,) = report["findings"]
        assert "[secret] is wrong" in finding["detail"]
        assert "sign-in with [secret]" in finding["detail"]
        assert "pony" not in json.dumps(report)
        with open(report["details"]["scenarios"][0]["screenshot"], "rb") as picture:
            pictures.append(picture.read())
    assert pictures[0] == pictures[1]


def test_a_secret_that_is_not_set_is_a_set_up_error(web):
    set_up(web, {})
    assert "export QA_PASSWORD=" in qa(web, expect=2)["summary"]
