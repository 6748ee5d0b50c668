"""PHP: a Composer package or an application, tested with PHPUnit or Pest."""

from __future__ import annotations

from harness.onboarding.proposal import Project
from harness.onboarding.survey import Survey, dig

SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
# The package, the files that show that it is configured, and its command.
TOOLS = {
    "format": (
        "friendsofphp/php-cs-fixer",
        (".php-cs-fixer.php", ".php-cs-fixer.dist.php"),
        "php-cs-fixer fix --dry-run",
    ),
    "lint": ("squizlabs/php_codesniffer", ("phpcs.xml", "phpcs.xml.dist", ".phpcs.xml", ".phpcs.xml.dist"), "phpcs"),
    "types": ("phpstan/phpstan", ("phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon"), "phpstan --no-progress"),
}
RUNNERS = {"pestphp/pest": "pest", "phpunit/phpunit": "phpunit", "symfony/phpunit-bridge": "simple-phpunit"}


def detect(survey: Survey) -> list[Project]:
    folders = [folder for folder in survey.projects("composer.json", *SETTINGS) if _has_tests(survey, folder)]
    return [_project(survey, folder) for folder in ([""] if "" in folders else folders)]


def _has_tests(survey: Survey, folder: str) -> bool:
    return survey.has(folder, *SETTINGS) or bool(survey.under(folder, "/tests/**/*Test.php"))


def _project(survey: Survey, folder: str) -> Project:
    manifest = survey.table(folder, "composer.json")
    required = dig(manifest, "require") | dig(manifest, "require-dev")
    runner = next((f"vendor/bin/{name}" for package, name in RUNNERS.items() if package in required), "phpunit")
    tests = runner if survey.has(folder, *SETTINGS) else f"{runner} tests"
    project = Project("php", folder, {"tests": tests}, allow=[f"{runner} *"])
    project.litter = [".phpunit.result.cache", ".phpunit.cache/"]
    if manifest:
        project.setup.append("composer install --no-interaction --no-progress")
        project.allow += ["composer install", "composer require *", "composer dump-autoload"]
        project.litter += ["vendor/"] if survey.has(folder, "composer.lock") else ["vendor/", "composer.lock"]
    for purpose, (package, files, command) in TOOLS.items():
        if package in required and survey.has(folder, *files):
            project.commands[purpose] = f"vendor/bin/{command}"
    return project
