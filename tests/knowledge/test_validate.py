import random

import pytest

from plugin import prompts
from support.tools import ROOT

SPEC = ".harness/specs/export/spec.md"
ENTRY = ".harness/kb/orders.md"
SHAPED = "---\ntitle: Export\n---\n## Scope\n1. A download.\n\n## Non-goals\n- Email.\n\n## Edge cases\n- No rows.\n"
CODE = {"src/orders/query.py": "", "src/app/[id]/page.tsx": "", "Makefile": "", "setup.py": "", ".gitignore": "dist\n"}


@pytest.fixture
def repo(box):
    box.opt_in(CODE, roles={"reviewer-a11y": {"command": "true"}})
    return box


def entry(body, paths="src/**"):
    return f"---\npaths: {paths}\n---\n{body}\n"


def grounded(reuse):
    return f"{SHAPED}\n## Conflicts\n- **None found.**\n\n## Reuse\n- {reuse}\n"


def test_the_examples_in_the_skills_add_up_to_one_valid_spec(repo):
    sections = ""
    for name in ("brief", "shape", "design", "prototype", "ground"):
        blocks = prompts.code(prompts.skills(ROOT)[name].read_text())
        (example,) = [block.text for block in blocks if block.language == "markdown"]
        repo.write({f".harness/specs/{name}/spec.md": example})
        sections += example.split("---\n")[2] + "\n"
    cited = ("src/auth/roles.py", "tests/test_orders.py", "src/invoices/views.py")
    repo.write({SPEC: f"---\ntitle: Export\n---\n{sections}## Open questions\n- Who?\n"} | dict.fromkeys(cited, ""))
    out = repo.harness("validate").out
    assert f"{SPEC}: spec with brief, shape, design, prototype, ground; 1 open question" in out
    assert "specs/design/spec.md: spec with design\n" in out


FAULTS = {
    ":4: 'Scope' goes with '## Non-goals'": (SPEC, SHAPED.replace("## Non-goals", "```\n## Non-goals\n```")),
    ":10: 'Edge cases' is empty": (SPEC, SHAPED.replace("- No rows.", "<!-- later -->")),
    ":12: 'Scope' appears twice": (SPEC, SHAPED + "## Scope\nMore.\n"),
    ":1: There is no section to plan from": (SPEC, "---\ntitle: Export\n---\nMake it nice.\n"),
    ":1: The frontmatter is missing": (SPEC, "## Scope\n"),
    ":12: A choice needs two options": (SPEC, SHAPED + "## Options\n### Stream\nIt.\n## Decision\nStream.\n"),
    ":12: Problem, User and Success take 402": (SPEC, SHAPED + f"## Problem\n{'a ' * 400}\n## User\nb\n## Success\nc"),
    ":17: `src/orders/csv.py` does not exist": (SPEC, grounded("`src/orders/csv.py:write()` has it.")),
    ":17: This cites no file": (SPEC, grounded("The `filtered_orders` helper.")),
    ":4: `lib/old.py` does not exist": (ENTRY, entry("See `lib/old.py`.")),
    ":6: `src/billing/` does not exist": (ENTRY, entry("| Where |\n|---|\n| `src/billing/` |")),
    ":2: 'web/**' matches no file": (ENTRY, entry("Text.", "[src/**, web/**]")),
    ":2: 'src/**, Makefile' matches no file. Give each pattern": (ENTRY, entry("Text.", "src/**, Makefile")),
    ":4: paths: This key appears twice": (ENTRY, "\n" + entry("Text.", "src/**\npaths: web/**")),
    ": 7000 bytes would crowd": (ENTRY, entry("x" * 7000)),
    ": No agent or skill called 'shap' reads rules. Did you mean 'shape'?": (".harness/rules/shap.md", "Be brief."),
    ":2: tasks[0].needs: There is no task": (
        ".harness/specs/x/plan.yaml",
        "title: no\ntasks: [{id: 1, title: A, needs: 2}]",
    ),
    ":3: steps[0]: A scenario starts": (".harness/scenarios/a.scenario.md", "---\nid: HP-a\nsteps: [see: Hi]\n---\n"),
    " has 200 lines": ("AGENTS.md", "line\n" * 200),
    ":3: This rule does not say": ("AGENTS.md", "## Earned rules\n- A. (2025-03-01: it broke)\n- B. (2025-03-01)\n"),
}


def test_every_fault_is_named_with_its_file_and_line(repo):
    # Files of one name go in separate runs, so that one run reports many kinds at once.
    left = dict(FAULTS)
    while left:
        batch = {file: expected for expected, (file, _) in left.items()}
        repo.write(dict(left.pop(expected) for expected in batch.values()))
        err = repo.harness("validate", expect=2).err
        for file, expected in batch.items():
            assert file + expected in err


def test_doctor_reports_vanished_files_and_an_overlong_agents_md(repo):
    repo.commit({ENTRY: entry("See `src/orders/query.py`."), "AGENTS.md": "line\n", "CLAUDE.md": "@AGENTS.md\n"})
    assert "ok      knowledge" in repo.harness("doctor", expect=None).out
    repo.commit({"src/orders/query.py": None, "AGENTS.md": "line\n" * 250})
    out = repo.harness("doctor", expect=None).out
    assert f"{ENTRY}:4: `src/orders/query.py` does not exist" in out and "AGENTS.md has 250 lines" in out


def test_what_only_looks_like_a_path_is_left_alone(repo):
    spans = "application/json /api/orders console.log golang.org/x/net @prisma/client dist/main.js src/<name>/x.py"
    spans += " src/orders/query orders/query.py src/app/[id]/page.tsx src/orders/query.py::filtered src/**/*.py https://a.test/b.js"
    body = " ".join(f"`{span}`" for span in spans.split())
    rules = {f".harness/rules/{name}.md": "Text." for name in ("all", "reviewer", "reviewer-a11y", "Worker", "ground")}
    repo.write({ENTRY: entry(body), SPEC: grounded("`Makefile:3` builds it."), **rules})
    assert repo.harness("validate").out.count("ok  ") == 8


def test_a_file_deleted_from_the_root_is_noticed(repo):
    repo.commit({ENTRY: entry("The version is in `setup.py`."), "setup.py": None})
    assert "`setup.py` does not exist" in repo.harness("validate", expect=2).err


def test_a_committed_spec_may_outlive_the_files_that_it_cites(repo):
    repo.commit({SPEC: grounded("`src/orders/query.py` has it.")})
    repo.commit({"src/orders/query.py": None})
    repo.harness("validate")
    repo.write({SPEC: grounded("`src/orders/query.py` still has it.")})
    repo.harness("validate", expect=2)


def test_claude_md_must_point_to_agents_md(repo):
    repo.write({"AGENTS.md": "Hello.\n", "CLAUDE.md": "Our notes.\n"})
    assert "Add this line to it: @AGENTS.md" in repo.harness("validate", "AGENTS.md", expect=2).err
    repo.write({"CLAUDE.md": "Our notes.\n@AGENTS.md\n"})
    repo.harness("validate", "AGENTS.md")
    repo.write({"CLAUDE.md": None})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.harness("validate", "../AGENTS.md", cwd=repo.root / "src")


def test_a_file_that_harness_would_never_read_is_pointed_out(repo):
    repo.write({".harness/rule/worker.md": "Text."})
    assert "not read  .harness/rule/worker.md" in repo.harness("validate").out
    assert "reads no file at this path" in repo.harness("validate", ".harness/rule/worker.md", expect=2).err
    assert "No such file" in repo.harness("validate", SPEC, expect=2).err


HABITS = (
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("---\n", "---  \n"),
    lambda text: text.replace("Export", "no"),
    lambda text: text.replace("Export", "2024"),
    lambda text: text.replace("Export", "Größe 輸出"),
    lambda text: text.replace("## Non-goals", "## 2. **Non Goals:**"),
    lambda text: text.replace("[src/**]", "src/**"),
    lambda text: text.replace("\n- ", "\n* "),
    lambda text: "\n\n" + text,
    lambda text: text.replace("## ", "##\xa0"),
    str.rstrip,
)


def test_files_as_people_save_them_read_like_clean_ones(repo):
    chance = random.Random(7)
    clean = {
        "specs/{}/spec.md": grounded("`Makefile`"),
        "kb/{}.md": entry("Use `Makefile`.", "[src/**]\ntitle: Export"),
    }
    for number in range(30):
        for name, text in clean.items():
            for habit in chance.sample(HABITS, 4):
                text = habit(text)
            repo.write({f".harness/{name.format(number)}": text.encode(chance.choice(["utf-8", "utf-8-sig"]))})
    out = repo.harness("validate").out
    assert out.count(": spec with shape, ground\n") == out.count(": knowledge-base entry\n") == 30
    repo.commit()
    carried = repo.harness("guidance", "worker", "src/orders/query.py").out
    assert carried.count("Applies to: src/**\n\nUse `Makefile`.") == 30
    assert "### no (" in carried and "### 2024 (" in carried and "### Größe 輸出 (" in carried
