"""JavaScript and TypeScript: a package, or a workspace of npm, pnpm, Yarn or Bun."""

from __future__ import annotations

import posixpath
import re
import shlex

from harness.onboarding.proposal import Member, Project, dependencies, outermost
from harness.onboarding.stacks import generators, node_scripts
from harness.onboarding.stacks.node_managers import Manager, manager_of, stand_in
from harness.onboarding.survey import Survey, dig, join, strings
from harness.system.record import Json

SCRIPTS = {
    "format": (
        *("format:check", "fmt:check", "prettier:check", "check:format", "format-check", "check-format", "test:format"),
        *("lint:format", "lint:prettier", "format", "prettier"),
    ),
    "lint": ("lint", "lint:check", "check:lint", "test:lint", "eslint"),
    "types": (
        *("typecheck", "type-check", "check-types", "check:types", "check:type", "types:check", "test:types"),
        *("lint:types", "test:typescript"),
    ),
    "tests": ("test", "test:unit", "test:ci", "test:run", "test:node", "test-node", "tests-only", "unit", "tests"),
}
MIGRATE = ("db:migrate:deploy", "migrate:deploy", "db:migrate", "migrate")
# The package, the files that show that it is configured, and its command.
TOOLS: dict[str, list[tuple[str, tuple[str, ...], str]]] = {
    "format": [("prettier", ("/.prettierrc*", "/prettier.config.*"), "prettier --check .")],
    "lint": [
        ("eslint", ("/eslint.config.*", "/.eslintrc*"), "eslint ."),
        ("@biomejs/biome", ("/biome.json*",), "biome check ."),
    ],
    "types": [("typescript", ("/tsconfig.json",), "tsc --noEmit")],
}
# Playwright is last: a browser suite is the gate only where there is no other.
RUNNERS = {
    "vitest": "vitest run",
    "jest": "jest",
    "mocha": "mocha",
    "ava": "ava",
    "tap": "tap",
    "jasmine": "jasmine",
    "@playwright/test": "playwright test",
}
_TEST_FILES = (
    "*.test.*",
    "*.spec.*",
    "*[-_]test.*js",
    "/test*.*js",
    "/test*/**/*.*[jt]s",
    "**/__tests__/",
    "/spec/*.js",
)
_UNFIT = re.compile(
    r"--fix\b|--write\b|--watch\b(?![= ]false)|\b(playwright|cypress)\b|no test specified|^echo [^&;|]*$"
)
_CHECKS = re.compile(r" (--check|--list-different|-c|-l)\b")
_PLAIN_TSC = re.compile(r"\b((?:vue-)?tsc)(?: --(?:noEmit|pretty|skipLibCheck))*\s*(?:$|&&)")
_FANS_OUT = re.compile(r"\b(turbo|lerna|nx|workspaces|foreach)\b|pnpm (.* )?(-r|--recursive|--filter)\b| -ws\b")


def detect(survey: Survey, migrate: bool) -> list[Project]:
    """The repository's Node projects. `migrate` says that each workspace gets an empty database."""
    projects = outermost(survey.projects("package.json"), lambda folder: _Workspace(survey, folder, migrate).project())
    return [project for project in projects if project.commands and not _is_a_manual(survey, project)]


def _is_a_manual(survey: Survey, project: Project) -> bool:
    """A documentation site beside the product is slow to install, and no part of it."""
    is_site = re.search(
        r'"(@docusaurus/core|vitepress|vuepress|@astrojs/starlight)"', survey.text(project.folder, "package.json")
    )
    return bool(project.folder and is_site) and "tests" not in project.commands


class _Workspace:
    def __init__(self, survey: Survey, root: str, migrate: bool) -> None:
        self.survey, self.root, self.migrate = survey, root, migrate
        manifest = survey.table(root, "package.json")
        self.manager: Manager = manager_of(survey, root, manifest)
        patterns = survey.table(root, "pnpm-workspace.yaml").get("packages") or manifest.get("workspaces")
        self.members = survey.members(root, "package.json", strings(patterns) or strings(dig(patterns).get("packages")))
        self.manifests = {folder: survey.table(folder, "package.json") for folder in (root, *self.members)}
        linked = {each for folder, own in self.manifests.items() for each in _linked(folder, own)} - {*self.manifests}
        self.outsiders = {folder: survey.table(folder, "package.json") for folder in linked}  # as by `file:`
        folders = {str(each["name"]): folder for folder, each in self.manifests.items() if "name" in each}
        self.direct = {
            folder: {folders[name] for name in _required(each) if name in folders} | _linked(folder, each)
            for folder, each in self.manifests.items()
        }

    def project(self) -> Project:
        manager = self.manager
        project = Project("node", self.root, needs=dependencies(self.root, self.direct), litter=["node_modules/"])
        project.members = [Member(folder, "", dependencies(folder, self.direct)) for folder in self.members]
        if self.members or _required(self.manifests[self.root]):
            project.setup.append(manager.install)
            project.other_setups = [[install] for install in manager.other_installs]
        # Not `run *`: a script may deploy or publish.
        project.allow = [f"{manager.name} install", f"{manager.add} *", f"{manager.run('test')} *"]
        project.allow += [manager.run("build")] if "build" in self._scripts(self.root) else []
        for folder, manifest in self.manifests.items():
            project.allow += generators.of_node(manager, _required(manifest), self._scripts(folder))
        for purpose in SCRIPTS:
            self._add(project, purpose)
        is_new = self.survey.files == ["package.json"]
        has_code = is_new or self.survey.under(self.root, "*.[cm]js", "*.[jt]s", "*.[jt]sx")
        if "tests" not in project.commands and (runner := self._runner(fallback=bool(has_code) and not self.root)):
            project.commands["tests"] = runner
            project.awaits_tests = not self.survey.under(self.root, *_TEST_FILES)
        if "playwright test" in project.commands.get("tests", ""):
            project.litter += ["test-results/", "playwright-report/"]
        self._follow_references(project)
        self._offer_others(project)
        node_scripts.without_repeats(project, self._scripts(self.root), manager.execute)
        if "tests" in project.commands and not self.members:
            project.last_resorts = self._parts_of_the_suite()
            if all(
                map(node_scripts.purpose_of, node_scripts.steps(project.commands["tests"], self._scripts(self.root)))
            ):
                project.other_commands["tests"] += project.last_resorts  # the script only lints
        if start := stand_in(self.survey, self.root, manager):
            project.rewrite(lambda command: re.sub(rf"(^|&& ){manager.name} ", rf"\1{start} ", command))
            project.notes.append(f"{manager.name} is not on PATH, so the config starts it with `{start}`.")
        return project

    def _parts_of_the_suite(self) -> list[str]:
        """For a test script that also needs a browser, say, or a level of coverage that it does not reach."""
        scripts = self._scripts(self.root)
        found = [node_scripts.runners_alone(scripts, self.manager.execute)]
        names = [name for name in SCRIPTS["tests"][1:] if name in scripts and not _UNFIT.search(scripts[name])]
        return [each for each in (*found, *map(self.manager.run, names), self._runner(fallback=False)) if each]

    def _offer_others(self, project: Project) -> None:
        """A clean checkout may lack a build, and a tool may have been meant for the sources alone."""
        build = self.manager.run("build")
        for purpose, command in project.commands.items():
            others = project.other_commands[purpose] = []
            if purpose in ("types", "tests") and "build" in self._scripts(self.root) and build not in command:
                others.append(f"{build} && {command}")
            if command.endswith(" .") and self.survey.under(self.root, "/src/"):
                others.append(command.removesuffix(".") + "src")

    def _follow_references(self, project: Project) -> None:
        """Where tsconfig.json only lists other projects, tsc checks nothing unless it is told to build them."""
        for folder in self.manifests if "types" in project.commands else ():
            settings = self.survey.text(folder, "tsconfig.json")
            lists_none = re.search(r'"(files|include)"\s*:\s*\[\s*\]', settings)
            lists_some = re.search(r'"(files|include)"\s*:\s*\[\s*"', settings)
            if not lists_none or lists_some or '"references"' not in settings:
                continue
            script = self._scripts(folder).get(self._script(folder, "types"))
            if not (plain := _PLAIN_TSC.search(script or (project.commands["types"] if folder == self.root else ""))):
                continue
            build = f"{self.manager.execute} {plain[1]} -b"
            if folder != self.root:
                build += f" {shlex.quote(posixpath.relpath(folder or '.', self.root or '.'))}"
            project.commands["types"] = f"{project.commands['types']} && {build}" if script else build
            project.litter.append("*.tsbuildinfo")

    def _add(self, project: Project, purpose: str) -> None:
        own = self._script(self.root, purpose)
        scripts = {folder: script for folder in self.members if (script := self._script(folder, purpose))}
        fans_out = bool(own and _FANS_OUT.search(self._scripts(self.root)[own]))
        # A check at the root, such as `eslint .`, covers the members. Tests at the root need not.
        if not scripts or (own and not fans_out and purpose != "tests"):
            if own:
                project.commands[purpose] = self._prepared(purpose, [self.root, *self.members], self.manager.run(own))
            elif tool := self._tool(purpose):
                project.commands[purpose] = tool
            return
        # Each gate pays for a set-up of its own, which only tests are slow enough to be worth.
        for member in project.members if purpose == "tests" else ():
            if script := scripts.get(member.folder, ""):
                command = self._run(member.folder, script)
                member.tests = self._prepared(purpose, [member.folder], command)
        if own and fans_out:
            steps = [self.manager.run(own)]
        else:
            steps = [self.manager.in_all.format(script=script) for script in sorted(set(scripts.values()))]
        if own and not fans_out and self.survey.under(self.root, "/test/", "/tests/", "/src/"):
            steps.append(self.manager.run(own))
        project.commands[purpose] = self._prepared(purpose, self.members, " && ".join(steps))

    def _manifest(self, folder: str) -> Json:
        return self.manifests.get(folder) or self.outsiders.get(folder, {})

    def _scripts(self, folder: str) -> Json:
        return {name: body for name, body in dig(self._manifest(folder), "scripts").items() if isinstance(body, str)}

    def _script(self, folder: str, purpose: str) -> str:
        """The script for this purpose, unless it rewrites files, watches, drives a browser or does nothing."""
        scripts = self._scripts(folder)
        for name in SCRIPTS[purpose]:
            body = scripts.get(name)
            if body is None or _UNFIT.search(body) or (name in ("format", "prettier") and not _CHECKS.search(body)):
                continue
            if purpose == "tests" or not any(map(node_scripts.rewrites, node_scripts.steps(body, scripts))):
                return name
        return ""

    def _run(self, folder: str, script: str) -> str:
        if folder == self.root:
            return self.manager.run(script)
        path = posixpath.relpath(folder or ".", self.root or ".")
        if folder in self.outsiders:
            return f"(cd {shlex.quote(path)} && {self.manager.run(script)})"
        return self.manager.run(script, str(self.manifests[folder].get("name") or f"./{path}"))

    def _prepared(self, purpose: str, folders: list[str], command: str) -> str:
        """`command`, after what a clean checkout lacks: the packages that it imports built, and the tables made."""
        needed = {need for folder in folders for need in dependencies(folder, self.direct)}
        ordered = sorted(needed, key=lambda folder: (len(dependencies(folder, self.direct)), folder))
        steps = [self._run(folder, "build") for folder in ordered if purpose != "format" and self._must_build(folder)]
        if purpose == "tests" and self.migrate:
            migrations = {
                folder: script
                for folder in (self.root, *ordered, *folders)
                if (script := next((name for name in MIGRATE if name in self._scripts(folder)), ""))
            }
            runs_them = any(
                "migrate" in self._scripts(f).get(name, "") for f in folders for name in ("pretest", "test")
            )
            chosen = [self.root] if self.root in migrations else list(migrations)
            steps += [] if runs_them else [self._run(folder, migrations[folder]) for folder in chosen]
        return " && ".join([*steps, command])

    def _must_build(self, folder: str) -> bool:
        manifest = self._manifest(folder)
        entries = re.findall(r"[\w./@-]+\.[cm]?[jt]sx?\b", str([manifest.get(key) for key in ("main", "exports")]))
        is_missing = any(not self.survey.has(folder, entry) for entry in entries)
        if not entries and isinstance(main := manifest.get("main"), str):  # such as `dist` or `lib/index`
            is_missing = not self.survey.has(folder, f"{main}.js", f"{main}/index.js")
        return "build" in self._scripts(folder) and is_missing

    def _tool(self, purpose: str) -> str:
        """A tool that is installed and configured, and that no gate's script runs already."""
        scripts = self._scripts(self.root)
        gates = " && ".join(scripts.get(self._script(self.root, each), "") for each in SCRIPTS)
        covered = set(map(node_scripts.program_of, node_scripts.steps(gates, scripts)))
        for package, files, command in TOOLS.get(purpose, []):
            program = command.split()[0]
            own = "" if purpose == "types" else node_scripts.only_checking(program, scripts)
            is_used = package in _required(self.manifests[self.root]) and (own or self.survey.under(self.root, *files))
            if is_used and program not in covered:
                return f"{self.manager.execute} {own or command}"
        return ""

    def _runner(self, fallback: bool) -> str:
        """A test command for a package that has no script for one."""
        required = _required(self.manifests[self.root])
        for package, command in RUNNERS.items():
            if package in required:
                return f"{self.manager.execute} {command}"
        if not fallback or self.survey.has(self.root, "pyproject.toml", "setup.py", "go.mod", "Cargo.toml"):
            return ""
        tests = ("*.test.*", "*.spec.*", "/test.*", "/test/")
        if self.survey.under(self.root, *tests) and not self.survey.mentions(
            self.root, r"(node|bun):test|assert", *tests
        ):
            return ""  # they are written for some other runner
        return "bun test" if self.manager.name == "bun" else "node --test"


def _required(manifest: Json) -> Json:
    kinds = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
    return {name: version for kind in kinds for name, version in dig(manifest, kind).items()}


def _linked(folder: str, manifest: Json) -> set[str]:
    links = [
        re.match(r"(?:file:|link:|workspace:(?=\.))([^/~].*)", str(version)) for version in _required(manifest).values()
    ]
    return {path for link in links if link and not (path := join(folder, link[1])).startswith("..")}
