"""The programs and the API description that these tests need, installed on first use."""

import json
import subprocess
import sys
import tarfile
from functools import cache

from support.tools import ROOT, TOOLS, installer_env, installing


def _install(name, *command):
    folder = TOOLS / name
    with installing(name):
        if not (folder / "installed").exists():
            subprocess.run([word.format(folder) for word in command], env=installer_env(), check=True)
            (folder / "installed").touch()
    return folder


def conda(package):
    """The bin folder of a package from conda-forge."""
    create = ("micromamba", "create", "--yes", "--quiet", "--channel=conda-forge", "--prefix={}")
    return _install(f"conda-{package}", *create, package) / "bin"


def zizmor():
    install = (f"{ROOT}/.venv/bin/uv", "pip", "install", "--quiet", f"--python={sys.executable}", "--target={}")
    return _install("zizmor-1.32.0", *install, "zizmor==1.32.0") / "bin/zizmor"


@cache
def api_description():
    """GitHub's published OpenAPI description. Its package unpacks to 400 MB, and one file of it is enough."""
    folder, member = TOOLS / "github-api-23.0.2", "package/generated/api.github.com.json"
    with installing(folder.name):
        if not (folder / "api.json").exists():
            folder.mkdir(exist_ok=True)
            pack = ["npm", "pack", "--silent", "@octokit/openapi@23.0.2"]
            name = subprocess.check_output(pack, cwd=folder, env=installer_env(), text=True).strip()
            with tarfile.open(folder / name) as archive:
                (folder / "partial").write_bytes(archive.extractfile(member).read())
            (folder / "partial").rename(folder / "api.json")
            (folder / name).unlink()
    return json.loads((folder / "api.json").read_bytes())
