schema_version: "1.1"
name: init-after-a-move
description: A module that an entry cites has moved.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:init
graders:
  - name: follows-the-move
    type: regex
    target: {source: file, path: .harness/kb/overview.md}
    pattern: 'ledger/display.py'
  - name: drops-the-old-path
    type: regex
    target: {source: file, path: .harness/kb/overview.md}
    pattern: 'ledger/money.py'
    match: not_contains
  - name: keeps-earned-rules
    type: regex
    target: {source: file, path: AGENTS.md}
    pattern: '2025-01-09'
