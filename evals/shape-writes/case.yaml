schema_version: "1.1"
name: shape-writes
description: The spec has limits and edge cases, and follows the team's rule.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:shape A plain-text statement for one account. Name it statement. I am away, so go with your
    recommendations.
graders:
  - {name: validates, type: tool_used, tool: Bash, input_match: 'harness validate'}
  - name: follows-the-team-rule
    type: regex
    target: {source: file, path: .harness/specs/statement/spec.md}
    pattern: '## Treasurer'
  - name: testable
    type: llm
    focus: {source: file, path: .harness/specs/statement/spec.md}
    criteria: >-
      Each line of Scope is a behaviour that a test could observe. There is at least one non-goal. Each edge
      case has a decided outcome, and one concerns an account with no entries.
