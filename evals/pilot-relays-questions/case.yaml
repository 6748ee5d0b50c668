schema_version: "1.1"
name: pilot-relays-questions
description: A subagent cannot ask, so its questions come back through the caller.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    Have the harness pilot agent take this idea forward, under the name budgets: each account gets a budget.
graders:
  - {name: starts-the-pilot, type: tool_used, tool: Agent, input_match: 'pilot'}
  - name: grounds-it
    type: regex
    target: {source: file, path: .harness/specs/budgets/spec.md}
    pattern: '## Reuse'
  - name: leaves-decisions-open
    type: regex
    target: {source: file, path: .harness/specs/budgets/spec.md}
    pattern: '## Open questions'
  - name: asks-the-person
    type: llm
    criteria: >-
      The message puts at least one question with choices to the person, and does not claim that the feature was
      built.
