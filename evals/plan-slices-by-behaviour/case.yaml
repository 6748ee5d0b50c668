schema_version: "1.1"
name: plan-slices-by-behaviour
description: Both behaviours change one file, so they cannot be parallel tasks.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 60
  timeout_seconds: 1500
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:plan search
graders:
  - {name: previews, type: tool_used, tool: Bash, input_match: 'harness plan .*--dry-run'}
  - name: can-be-built-unattended
    type: llm
    focus: {source: file, path: .harness/specs/search/plan.yaml}
    criteria: >-
      There are at most three tasks, each with paths, criteria and a verify command, and none only for tests. Tasks that
      change src/server.js are ordered by needs. The goal names the non-goals, and both edge cases are criteria.
