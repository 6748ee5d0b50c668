"""Ruby: an application or a gem, tested with RSpec or minitest."""

from __future__ import annotations

import re

from harness.onboarding.proposal import Project
from harness.onboarding.survey import Survey


def detect(survey: Survey) -> list[Project]:
    folders = [folder for folder in survey.projects("Gemfile", "Rakefile", ".rspec") if _tests(survey, folder)]
    # The gems of one repository are mostly tested from its top.
    return [_project(survey, folder) for folder in ([""] if "" in folders else folders)]


def _project(survey: Survey, folder: str) -> Project:
    bundled = "bundle exec " if survey.has(folder, "Gemfile") else ""
    commands = [line if line.startswith("bin/") else bundled + line for line in _tests(survey, folder)]
    project = Project("ruby", folder, {"tests": " && ".join(commands)}, allow=[f"{line} *" for line in commands])
    if bundled:
        project.setup.append("(bundle check || bundle install)")
        project.allow += ["bundle install", "bundle add *"]
        project.litter += [] if survey.has(folder, "Gemfile.lock") else ["Gemfile.lock"]
    if survey.has(folder, ".rubocop.yml") and "rubocop" in survey.text(folder, "Gemfile", "Gemfile.lock"):
        project.commands["lint"] = f"{bundled}rubocop"
    return project


def _tests(survey: Survey, folder: str) -> list[str]:
    found = []
    if survey.mentions(folder, r"(?i)minitest", "/spec/**/*_helper.rb") and not survey.has(folder, ".rspec"):
        found.append(_minitest(survey, folder, "spec"))
    elif survey.under(folder, "/spec/**/*_spec.rb"):
        found.append("rspec")
    if survey.under(folder, "/test/**/*_test.rb", "/test/**/test_*.rb", "/test/**/*_spec.rb", "/test/**/spec_*.rb"):
        found.append(_minitest(survey, folder, "test"))
    return found


def _minitest(survey: Survey, folder: str, tests: str) -> str:
    if survey.has(folder, "bin/rails"):
        return "bin/rails test"
    rakefile = survey.text(folder, "Rakefile")
    if task := re.search(r"""TestTask\.(?:new|create)(?:[ (]+[:"'](\w+))?""", rakefile):
        return f"rake {task[1] or 'test'}"
    if re.search(r"""\btask[ (]+[:"']?test\b|\bHoe\.spec\b""", rakefile):
        return "rake test"
    files = f"{tests}/**/{{*_test,test_*,*_spec,spec_*}}.rb"
    return f"""ruby -Ilib -I{tests} -e 'Dir["{files}"].sort.each {{ |file| require "./#{{file}}" }}'"""
