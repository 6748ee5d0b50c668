"""Guess the command that an unknown program would run, as in `rtk git push` or `nix-shell --run "git push"`.

No list of wrappers is complete, so the list here is of the programs that are known not to be one.
"""

from __future__ import annotations

from harness.guard.shell.wrappers import SHELLS, program

# Their arguments are text or names, or a command for another machine.
_NOT_WRAPPERS = """
    echo printf cat ls grep egrep fgrep rg ag ack sed awk jq yq head tail wc sort diff find test man tldr info help
    which type whatis whereis apropos command alias hash say logger notify-send pgrep pkill mkdir touch cp mv rm ln
    apt apt-get apk brew dnf yum pacman pip pip3 harness claude codex gemini llm gh glab curl wget
    ssh mosh docker docker-compose podman nerdctl kubectl oc lxc incus vagrant multipass limactl adb gcloud aws az
    fly flyctl heroku chroot gsutil hdfs mc hg svn dvc
"""
_JUDGED = ("git", "hub", "gh", "glab", "curl")
_SCRIPT_OPTIONS = ("-c", "-Command", "--command", "--run", "--exec", "--call")
_TAKE_SCRIPTS = ("concurrently", "hyperfine", "screen", "tmux", "watchexec")
_OTHER_LANGUAGES = ("python", "node", "ruby", "perl", "psql", "mysql", "sqlite")


def commands(argv: list[str], ruled: list[str]) -> list[list[str]]:
    """The commands that an unknown program's arguments may hold. `ruled` are programs that the team's rules name."""
    name = program(argv[0])
    if name in _NOT_WRAPPERS.split():
        return []
    takes_scripts = not name.startswith(_OTHER_LANGUAGES)
    found = []
    for at, word in enumerate(argv[1:], 1):
        if _begins_command(argv[at:], ruled if at == 1 or argv[at - 1] == "--" else []):
            found.append(argv[at:])
            if not argv[at - 1].startswith("-") or argv[at - 1] in ("--", *_SCRIPT_OPTIONS):
                break  # or else the word may be an option's value, as in `nix-shell -p git --run ...`
        elif program(word) in _NOT_WRAPPERS.split() and (at == 1 or argv[at - 1] == "--"):
            break
        elif takes_scripts and (name in _TAKE_SCRIPTS or argv[at - 1] in _SCRIPT_OPTIONS) and _is_script(word, ruled):
            found.append(["sh", "-c", word])
    return found


def _is_script(text: str, ruled: list[str]) -> bool:
    return " " in text and bool({*_JUDGED, "rm", *ruled} & set(text.split()))


def _begins_command(words: list[str], ruled: list[str]) -> bool:
    if len(words) < 2 or " " in words[0]:
        return False
    name = program(words[0])
    if name == "rm":  # many programs have an `rm` of their own, as in `npm rm left-pad`
        return words[1].startswith("-") and not words[1].strip("-rRfv")
    if name in SHELLS:
        return words[1].startswith("-") and "c" in words[1]
    return name in _JUDGED or name in ruled
