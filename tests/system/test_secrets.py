"""What counts as a secret, and that none is recorded or shown. Every secret here is made up."""

import json
import random
import string

import pytest

from harness.system import text
from harness.system.secrets import credentials, masking
from support import missions


def noise(length, seed=0):
    return "".join(random.Random(length + seed).choices(string.ascii_letters + string.digits, k=length))


ONE, TWO = noise(24), noise(30)
TOKEN = "ghp_" + noise(36)


@pytest.fixture
def copied(tmp_path, monkeypatch):
    """Gives the masker one copied file, in a process that has met no other secret."""
    monkeypatch.setattr(masking, "_known", masking._Known())

    def copied(content, name=".env"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        masking.learn({name: tmp_path / name})
        return {name: tmp_path / name}

    return copied


@pytest.mark.parametrize(
    ("name", "content", "secret"),
    [
        (".env", f"API_TOKEN_PROD={ONE}", ONE),
        (".env", f"export DB_PASSWORD_2 = '{ONE}' # ours", ONE),
        (".env", f"API_KEYS={TWO},{ONE}", ONE),
        (".env", f"API_TOKEN={ONE}#prod", ONE),
        (".env", f'AUTH="Bearer {ONE}"', ONE),
        (".env", 'DB_PASSWORD="Esc4Fake\\$Pass5word"', "Esc4Fake$Pass5word"),
        (".env", f'SIGNING_KEY="{TWO}\n{ONE}"', ONE),
        (".env", f"PGPASSWORD={ONE}\r\n".encode("utf-16"), ONE),
        (".env", f"this line is broken'\nSECRET={ONE}", ONE),
        (".env", "DATABASE_URL=postgres://app:p%40ssw0rd-x@db/app", "p@ssw0rd-x"),
        (".env", f"FEED=https://feeds.test/all?page=2&api_key={ONE}", ONE),
        (".env", "DB=Server=db;User=sa;Password=Made4Up!word;", "Made4Up!word"),
        (".env.local", f"""GOOGLE='{{"type": "account", "client_secret": "{ONE}"}}'""", ONE),
        ("sa.json", json.dumps({"web": [{"id": 1, "clientSecret": ONE}]}), ONE),
        ("database.yml", f"production:\n  password: {ONE}\n", ONE),
        (".npmrc", f"//registry.test/:_authToken={ONE}\n", ONE),
        ("master.key", f"{ONE}\n", ONE),
    ],
)
def test_a_copied_secret_is_masked_and_kept_from_commits(copied, name, content, secret):
    files = copied(content, name)
    assert text.plain(f"refused {secret}.") == "refused [secret]."
    assert secret in credentials.never_committed(files)


@pytest.mark.parametrize(
    "line",
    [
        "DB_NAME=my_app",
        "HOST=127.0.0.1",
        "SITE=http://localhost:3000/some/long/path",
        "DB_PASSWORD=postgres",
        "MAX_TOKENS=100000",
        "TOKEN_URL=https://login.test/oauth2/token",
        "TOKEN_TYPE=bearer-token",
        "PARTITION_KEY=customer_identifier",
        "SECRET_KEY_FILE=/run/secrets/key1",
        "GOOGLE_APPLICATION_CREDENTIALS=./keys/account1.json",
        "TOKENIZER=bert-base-uncased",
        "BYPASS_CACHE=sometimes",
        "SETTINGS=MyProject.Settings.DevelopmentSettings",
        f"STRIPE_PUBLISHABLE_KEY={ONE}",
        f"OAUTH_CLIENT_ID={ONE}",
        "COMMIT_SHA=3073bf57ebb10d3a22a66a9aa2eb87199faa6d82",
    ],
)
def test_an_ordinary_value_is_left_alone(copied, line):
    files = copied(line)
    assert text.plain(line) == line
    assert line.partition("=")[2] not in credentials.never_committed(files)


def test_a_random_value_is_masked_whatever_its_name_and_may_be_committed(copied):
    files = copied(f"ALERTS=https://alerts.test/hooks/{ONE}")
    assert text.plain(f"POST https://alerts.test/hooks/{ONE}") == "POST https://alerts.test/hooks/[secret]"
    assert ONE not in credentials.never_committed(files)


def test_a_secret_is_masked_however_it_is_spelled_coloured_or_cut(copied):
    copied("PASSWORD='made up/\"9\"'\nPIN_SECRET=cobalt")
    assert text.plain('made%20up%2F%229%22 made up/\\"9\\"') == "[secret] [secret]"
    assert text.plain("cobalt, not cobaltite") == "[secret], not cobaltite"
    assert text.plain(f"{TOKEN[:9]}\x1b[1m{TOKEN[9:]}\x1b]0;title\x07") == "[secret]"
    assert text.one_line(f"with {TOKEN}", 30) == "with [secret]"
    key = "-----BEGIN PRIVATE " + "KEY-----\n" + "".join(f"{noise(64, line)}\n" for line in range(50)) + "done"
    assert text.tail(key, 100) == "-----BEGIN [secret]" + "\n" * 51 + "done"


def test_a_changed_file_is_read_again_and_the_old_secret_stays_one(copied):
    copied(f"TOKEN={ONE}")
    assert text.plain(f"{ONE} {TWO}") == f"[secret] {TWO}"
    copied(f"TOKEN={TWO}")
    assert text.plain(f"{ONE} {TWO}") == "[secret] [secret]"


def test_a_variable_replaces_all_of_its_old_value_and_nothing_else():
    content = b'\xef\xbb\xbfA="one\ntwo"\r\n# caf\xe9\n\nexport B=1\nC="x\nB=2"\nbroken \'\n'
    new = content.replace(b'"one\ntwo"', b"'a b'").replace(b"B=1", b"B=3")
    assert credentials.overridden(content, {"A": "a b", "B": "3"}) == new


def test_no_secret_and_no_escape_is_recorded_or_shown(box):
    secrets = {"token": TOKEN, "variable": ONE, "file": TWO}
    printed = f'echo "my_app: {TOKEN[:4]}""{TOKEN[4:]} $DEPLOY_PASSWORD $(cat sa.json)"; exit 1'
    worker = f'cat >>"$OUT/briefs"; [ "$HARNESS_TASK" = T1 ] || {{ {printed}; }}; echo $HARNESS_ATTEMPT >T1.txt'
    missions.set_up(
        box,
        f"{worker}; {missions.COMMIT}",
        files={".gitignore": "sa.json\n", "README.md": "my_app"},
        gates={"lint": {"run": f"[ -e T1.txt ] || exit 0; {printed}"}},
        copy=["sa.json"],
        budgets={"repairs": 1},
        notify='cat >>"$OUT/notices"',
    )
    box.write({"sa.json": json.dumps({"client_secret": TWO, "db_password": "my_app"})})
    box.env["DEPLOY_PASSWORD"] = ONE
    missions.plan(box, missions.task("T1"), missions.task("T2"), title="M\x1b]0;x\x07", goal=f"G\x1b[2J {TOKEN}")
    commands = (["status", "m1/T1"], ["status", "--json"], ["receipt", "--json"], ["report", "--html", "-"])
    shown = {"run": box.harness("run", expect=1).text}
    shown |= {" ".join(command): box.harness(*command).text for command in commands}
    for file in (box.folder / "briefs", box.folder / "notices", box.root / ".git/harness/m1/HANDOFF.md"):
        shown[file.name] = file.read_text()
    for place, said in shown.items():
        assert not [name for name, secret in secrets.items() if secret in said], place
        assert "\x1b" not in said and "\\u001b" not in said, place
    assert shown["briefs"].count("my_app: [secret] [secret]") >= 2
    stored = b"".join(file.read_bytes() for file in box.root.glob(".git/harness/state.db*"))
    assert ONE.encode() not in stored and TWO.encode() not in stored
