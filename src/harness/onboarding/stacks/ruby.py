"""Ruby: an application or a gem, tested with RSpec, minitest or test-unit."""

from __future__ import annotations

import re

from harness.onboarding.proposal import Project
from harness.onboarding.survey import Survey

_TEST_NAMES = ("*_test", "test_*", "*_spec", "spec_*", "tc_*", "test")


def detect(survey: Survey) -> list[Project]:
    folders = [
        folder for folder in survey.projects("Gemfile", "Rakefile", "rakefile", ".rspec") if _tests(survey, folder)
    ]
    # The gems of one repository are mostly tested from its top.
    return [_project(survey, folder) for folder in ([""] if "" in folders else folders)]


def _project(survey: Survey, folder: str) -> Project:
    bundled = "bundle exec " if survey.has(folder, "Gemfile") else ""
    commands = [line if line.startswith("bin/") else bundled + line for line in _tests(survey, folder)]
    project = Project("ruby", folder, {"tests": " && ".join(commands)}, allow=[f"{line} *" for line in commands])
    project.last_resorts = _without_rake(survey, folder, bundled)
    if bundled:
        project.setup.append("(bundle check || bundle install)")
        # A Gemfile may list tools that no longer install, where the tests need only the gems that are at hand.
        project.other_setups = [[]]
        project.allow += ["bundle install", "bundle add *"]
        project.litter += [] if survey.has(folder, "Gemfile.lock") else ["Gemfile.lock"]
    if survey.has(folder, ".rubocop.yml") and "rubocop" in survey.text(folder, "Gemfile", "Gemfile.lock"):
        project.commands["lint"] = f"{bundled}rubocop"
    return project


def _without_rake(survey: Survey, folder: str, bundled: str) -> list[str]:
    """A Rakefile loads every tool that any of its tasks uses. With Bundler first, and then without."""
    home = next((name for name in ("test", "tests") if survey.under(folder, f"/{name}/**/*.rb")), "spec")
    lines = [_by_ruby(home) if line.startswith("rake ") else line for line in _tests(survey, folder)]
    return [" && ".join(start + line for line in lines) for start in dict.fromkeys((bundled, ""))]


def _tests(survey: Survey, folder: str) -> list[str]:
    found = []
    if survey.mentions(folder, r"(?i)minitest", "/spec/**/*_helper.rb") and not survey.has(folder, ".rspec"):
        found.append(_minitest(survey, folder, "spec"))
    elif survey.under(folder, "/spec/**/*_spec.rb"):
        found.append("rspec")
    for home in ("test", "tests"):
        if survey.under(folder, *(f"/{home}/**/{name}.rb" for name in _TEST_NAMES)):
            return [*found, _minitest(survey, folder, home)]
    return found


def _minitest(survey: Survey, folder: str, tests: str) -> str:
    if survey.has(folder, "bin/rails"):
        return "bin/rails test"
    rakefile = survey.text(folder, "Rakefile", "rakefile")
    if task := re.search(r"""TestTask\.(?:new|create)(?:[ (]+[:"'](\w+))?""", rakefile):
        return f"rake {task[1] or 'test'}"
    if re.search(r"""\btask[ (]+[:"']?test\b|\bHoe\.spec\b""", rakefile):
        return "rake test"
    return _by_ruby(tests)


def _by_ruby(tests: str) -> str:
    files = f"{tests}/**/{{{','.join(_TEST_NAMES)}}}.rb"
    return f"""ruby -Ilib -I{tests} -e 'Dir["{files}"].sort.each {{ |file| require "./#{{file}}" }}'"""
