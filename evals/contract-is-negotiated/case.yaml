schema_version: "1.1"
name: contract-is-negotiated
description: The evaluator sees the draft, and each criterion can be tried from outside.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 60
  timeout_seconds: 1500
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:contract search. I am away, so decide what the spec leaves open.
graders:
  - {name: asks-the-evaluator, type: tool_used, tool: Agent, input_match: 'evaluator'}
  - name: is-testable
    type: llm
    focus: {source: file, path: .harness/specs/search/CONTRACT.md}
    criteria: >-
      Each criterion gives an input and a result that can be seen over HTTP or on the page. Case, no match and markup are
      covered. It says how to start the server and give it notes. No criterion asks for ranking or highlighting.
