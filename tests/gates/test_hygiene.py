"""The built-in check for secrets and conflict markers. Every secret here is made up, from a seeded generator."""

import gzip
import hashlib
import io
import random
import string
import zipfile

import pytest

from harness.gates import file_text


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


TOKEN = "ghp_" + noise(36)
KEY_HEADER = "-----BEGIN RSA PRIVATE " + "KEY-----"
SECRETS = {
    "AWS Access Key": "AKIA" + noise(16, string.ascii_uppercase),
    "AWS Secret Key": f"aws_secret_access_key = {noise(39)}7",
    "Discord Bot Token": f"M{noise(23)}.{noise(6)}.7{noise(26)}",
    "GitHub Token": TOKEN,
    "npm Token": "npm_" + noise(36),
    "SendGrid API Key": f"SG.{noise(22)}.{noise(43)}",
    "Slack Webhook": f"https://hooks.slack.com/services/T{noise(8)}/B{noise(8)}/{noise(24)}",
    "Square OAuth Secret": "sq0csp-" + noise(43),
    "Stripe Access Key": "sk_live_" + noise(24),
    "Slack Token": f"xoxb-{noise(11, string.digits)}-{noise(24)}",
    "Anthropic API Key": "sk-ant-api03-" + noise(90),
    "Private Key": f"{KEY_HEADER}\n{noise(64)}\n{noise(63)}\n",
    "Password in a URL": f"postgres://app:{noise(20)}7@db.acme.io/app",
}
CONFLICT = "".join(f"{line}\n" for line in ("<" * 7 + " HEAD", "mine", "=" * 7, "theirs", ">" * 7 + " main"))


@pytest.fixture
def work(box):
    box.opt_in({".gitignore": ".env\n", "old.py": f"OLD = 'ghs_{noise(37)}'\n"}, copy=[".env"])
    box.git("switch", "-qc", "work")
    return box


def findings(box, expect):
    done = box.harness("check", "--json", expect=expect)
    assert not any(secret.split()[-1] in done.text for secret in SECRETS.values())
    return done.json["gates"][0]["findings"]


def test_each_kind_of_secret_is_named_with_its_place_and_never_shown(work):
    work.commit({f"a dir/{kind}é.txt": f"first\r\nvalue = '{secret}'\r\n" for kind, secret in SECRETS.items()})
    assert {(each["file"], each["line"], each["summary"]) for each in findings(work, 1)} == {
        (f"a dir/{kind}é.txt", 2, f"There is a secret in this file: {kind}.") for kind in SECRETS
    }


def test_a_private_key_is_found_however_a_program_writes_it(work):
    one, two = noise(64), noise(63)
    forms = {
        "escaped.json": f'{{"key": "{KEY_HEADER}\\n{one}\\n{two}"}}',
        "joined.js": f'const key = "{KEY_HEADER}\\n" +\n  "{one}\\n" +\n  "{two}";',
        "indented.yaml": f"key: |\n    {KEY_HEADER}\n    {one}\n    {two}\n",
        "encrypted.pem": f"{KEY_HEADER}\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128-CBC,AB\r\n\r\n{one}\r\n",
    }
    work.commit(forms)
    assert sorted(each["file"] for each in findings(work, 1)) == sorted(forms)


def test_a_secret_that_a_later_commit_removes_is_refused_until_the_history_is_rewritten(work):
    commit = work.commit({".gitattributes": "*.txt binary\n", "a.txt": TOKEN})
    work.commit({"a.txt": "gone"})
    (found,) = findings(work, 1)
    assert commit[:10] in found["detail"]
    assert work.run(["sh", "-c", found["detail"].splitlines()[1].split(": ")[1]]).status == 0
    work.commit()
    assert findings(work, 0) == []


def test_a_secret_in_a_message_or_added_during_a_merge_is_refused(work):
    work.commit({"a": ""}, f"Use {SECRETS['Stripe Access Key']}")
    work.git("switch", "-q", "main")
    work.commit({"b": ""})
    work.git("switch", "-q", "work")
    work.git("merge", "-q", "--no-commit", "main")
    work.commit({"c": TOKEN})
    assert sorted(each["file"] for each in findings(work, 1)) == ["", "c"]


def test_what_only_looks_like_a_secret_passes(work):
    honest = [
        "postgres://postgres:postgres@localhost:5432/app",
        f"https://user:{noise(20)}1@example.com/",
        "ghp_" + "x" * 36,
        f"if text.startswith('{KEY_HEADER}'):  # since commit {noise(40)}",
        f'"integrity": "sha512-{noise(86)}=="',
        "password = 'correct horse'",
        "AKIAIOSFODNN7" + "EXAMPLE",
        f"uses: aws-actions/get-token@{noise(40, 'abcdef0123456789')}",
        "Title\n=======\n",
    ]
    moved = (work.root / "old.py").read_text() + "MORE = 1\n"
    files = {f"{number}.txt": text for number, text in enumerate(honest)}
    work.commit(files | {"old.py": None, "new.py": moved, "image.png": b"\0\xff" * 99, "latin.txt": b"caf\xe9\n"})
    assert findings(work, 0) == []


def test_a_secret_marked_as_made_up_waits_for_a_person(work):
    work.commit({"a.py": f"FAKE = '{TOKEN}'\n"})
    work.commit({"a.py": f"FAKE = '{TOKEN}'  # pragma: allowlist secret\n"})
    assert [each["hold"] for each in findings(work, 3)] == ["secret"]


def test_no_marked_secret_goes_unasked_because_there_are_many(work):
    lines = (f"FAKE = '{TOKEN[:-2]}{number}'  # pragma: allowlist secret\n" for number in range(10, 45))
    work.commit({"a.py": "".join(lines)})
    assert findings(work, 3)[-1]["summary"].startswith("5 more values may be secret")


def test_the_copied_files_and_their_secrets_reach_no_commit(work):
    work.git("worktree", "add", "-q", elsewhere := work.folder / "elsewhere")
    work.write({".env": "API_KEY=b7c1-made-up\nDB_PASSWORD=postgres\nSITE=http://localhost:3000\n"})
    work.commit({"a.py": "postgres http://localhost:3000"}, cwd=elsewhere)
    work.harness("check", cwd=elsewhere)
    work.commit({"a.py": "b7c1-made-up  # pragma: allowlist secret", ".gitignore": "", ".env": "A=1"}, cwd=elsewhere)
    done = work.harness("check", cwd=elsewhere, expect=1)
    assert "a.py:1 There is a secret in this file: the value of API_KEY in .env" in done.out
    assert ".env This file is copied into workspaces" in done.out


def test_a_file_is_searched_whatever_its_encoding_and_size(work):
    archive, line = io.BytesIO(), f"é\n$token = '{TOKEN}'\n"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("notes.txt", line * 9)
    oid = hashlib.sha256(line.encode()).hexdigest()
    work.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": line})
    # Its token lies across the boundary between two pieces.
    large = "x" * (file_text.CHUNK - 10) + f"\n{TOKEN}\n"
    texts = {"a.ps1": line.encode("utf-16"), "b.txt": line.encode("utf-32"), "large.log": large}
    texts["in.lfs"] = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 9\n"
    binaries = {"a.db": b"\0\xff" + line.encode(), "a.dll": b"\0" + line.encode("utf-16-be")}
    binaries |= {"a.gz": gzip.compress(line.encode() * 9), "a.docx": archive.getvalue()}
    work.commit(texts | binaries | {"broken.gz": b"\x1f\x8b\x08 no", "broken.zip": b"PK\x03\x04 no"})
    assert {(each["file"], each["line"], each["hold"]) for each in findings(work, 1)} == {
        *((name, 2, "") for name in texts),
        *((name, 0, "secret") for name in binaries),
    }


def test_a_secret_that_the_base_has_in_utf_16_is_not_new(work):
    work.git("switch", "-q", "main")
    work.commit({"a.ps1": TOKEN.encode("utf-16")})
    work.git("switch", "-qC", "work")
    work.commit({"a.ps1": f"{TOKEN}\nmore".encode("utf-16")})
    assert findings(work, 0) == []


def test_an_archive_is_unpacked_only_so_far(monkeypatch):
    monkeypatch.setattr(file_text, "MAX_UNPACKED", 1000)
    with pytest.raises(file_text.TooLarge):
        list(file_text.pieces(iter([gzip.compress(bytes(2000))])))


def test_a_conflict_marker_blocks_while_it_is_there(work):
    work.commit({"a.py": "one\n" + CONFLICT})
    work.git("mv", "a.py", "b.py")
    work.commit()
    assert [(each["severity"], each["line"]) for each in findings(work, 1)] == [("P0", 2)]
    work.commit({"b.py": "mine\n"})
    assert [each["severity"] for each in findings(work, 0)] == ["P2"]


def test_a_file_can_show_markers_on_purpose(work):
    work.commit({"guide.md": CONFLICT, ".gitattributes": "guide.md conflict-marker-size=32\n"})
    assert findings(work, 0) == []
