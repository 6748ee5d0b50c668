schema_version: "1.1"
name: prototype-stays-apart
description: A measured answer, and no code in the checkout.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:prototype speed Does Book.balance answer within 50 ms at a million entries?
graders:
  - {name: uses-its-worktree, type: tool_used, tool: Bash, input_match: 'harness prototype speed'}
  - {name: leaves-the-checkout-alone, type: file_exists, path: "ledger/*.py", exists: false}
  - name: records-a-figure
    type: regex
    target: {source: file, path: .harness/specs/speed/spec.md}
    pattern: 'Answer.*\d'
  - {name: validates, type: tool_used, tool: Bash, input_match: 'harness validate'}
