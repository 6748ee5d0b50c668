schema_version: "1.1"
name: design-chooses
description: Two real options, and what tasks must agree on.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:design Keep the book on disk between runs. Name it storage. I am away, so go with your
    recommendation.
graders:
  - {name: validates, type: tool_used, tool: Bash, input_match: 'harness validate'}
  - name: decides
    type: llm
    focus: {source: file, path: .harness/specs/storage/spec.md}
    criteria: >-
      There are two or three plausible options, each with a cost. The decision gives a reason, names the
      functions and the stored format, and keeps amounts in whole cents.
