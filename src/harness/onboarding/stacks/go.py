"""Go: one project for each module."""

from __future__ import annotations

import re
import shutil

from harness.onboarding.proposal import Project, dependencies
from harness.onboarding.stacks import generators
from harness.onboarding.survey import Survey

# gofmt exits 0 whatever it lists.
FORMAT = "! gofmt -l . | grep ."


def detect(survey: Survey) -> list[Project]:
    words = {
        folder: re.findall(r'[^\s"()]+', _without_comments(survey, folder)) for folder in survey.projects("go.mod")
    }
    modules = {each[each.index("module") + 1]: folder for folder, each in words.items() if "module" in each[:-1]}
    direct = {folder: {modules[word] for word in each if word in modules} for folder, each in words.items()}
    return [
        _project(survey, folder, dependencies(folder, direct))
        for folder in words
        if survey.under(folder, "*.go") or not folder
    ]


def _without_comments(survey: Survey, folder: str) -> str:
    return re.sub(r"//.*", "", survey.text(folder, "go.mod"))


def _project(survey: Survey, folder: str, needs: set[str]) -> Project:
    project = Project("go", folder, {"lint": "go vet ./..."}, needs=needs, allow=["go get *", "go mod tidy"])
    project.allow += ["go build *", "go test *", "gofmt *", *generators.of_go(survey, folder)]
    if not folder or survey.under(folder, "*_test.go"):
        project.commands["tests"] = "go test ./..."
    if shutil.which("gofmt"):
        project.commands["format"] = FORMAT
    if any(survey.under(place, "/.golangci.*") for place in ("", folder)):
        if shutil.which("golangci-lint"):
            project.other_commands["lint"] = [project.commands["lint"]]
            project.commands["lint"] = "golangci-lint run --allow-parallel-runners"
        else:
            project.notes.append("golangci-lint is configured but not on PATH, so the lint gate runs go vet.")
    return project
