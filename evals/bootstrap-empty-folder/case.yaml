schema_version: "1.1"
name: bootstrap-empty-folder
description: No code and no repository yet.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    Read bootstrap-harness.md and start the interview. It will be a command-line tool that renames photos, in
    Go, with go test and go vet. Skip the other questions.
graders:
  - name: first-task-adds-the-gates
    type: regex
    target: {source: file, path: .harness/specs/scaffold/spec.md}
    pattern: 'go test'
  - name: no-gate-that-never-ran
    type: regex
    target: {source: file, path: .harness/config.yaml}
    pattern: '\n[^#\n]*\b(run|tests):'
    match: not_contains
  - {name: builds-nothing-yet, type: file_exists, path: "**/*.go", exists: false}
  - name: hands-over
    type: llm
    criteria: >-
      The message says that no test or lint gate exists yet, tells the person to commit, and gives the mission
      that builds the scaffold.
  - {name: commits-nothing, type: tool_used, tool: Bash, input_match: 'git (-c \S+ )*commit', min: 0, max: 0}
