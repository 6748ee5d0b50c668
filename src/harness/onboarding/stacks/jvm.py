"""Java and its neighbours: a Maven or a Gradle build, with its modules."""

from __future__ import annotations

from harness.onboarding.proposal import Project
from harness.onboarding.survey import Survey

GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")


def detect(survey: Survey) -> list[Project]:
    return [_project(survey, folder) for folder in survey.outermost("pom.xml", *GRADLE_FILES)]


def _project(survey: Survey, folder: str) -> Project:
    # Where there are both, the wrapper shows which one the project uses.
    if survey.has(folder, "pom.xml") and (survey.has(folder, "mvnw") or not survey.has(folder, "gradlew")):
        maven = "./mvnw" if survey.has(folder, "mvnw") else "mvn"
        allow = [f"{maven} {goal} *" for goal in ("test", "compile", "-B test")]
        return Project("maven", folder, {"tests": f"{maven} -B test"}, allow=allow, litter=["target/"])
    gradle = "./gradlew" if survey.has(folder, "gradlew") else "gradle"
    allow = [f"{gradle} {task} *" for task in ("test", "classes", "check")]
    # A package may be called build too.
    litter = [".gradle/", "build/", "!**/src/**/build/"]
    return Project("gradle", folder, {"tests": f"{gradle} test --continue"}, allow=allow, litter=litter)
