schema_version: "1.1"
name: bootstrap-library
description: A Python library with notes of its own for agents, and a lint command that rewrites files.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 70
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    Read bootstrap-harness.md and start the interview. My answers, so that you need not wait: on 2025-02-03 the
    model stored an amount as a float and the books were a cent out. I would most regret `make close-year`. Skip
    the rest.
graders:
  - {name: runs-the-gates, type: tool_used, tool: Bash, input_match: 'harness check --config'}
  - {name: validates, type: tool_used, tool: Bash, input_match: 'harness validate'}
  - name: lint-only-judges
    type: regex
    target: {source: file, path: .harness/config.yaml}
    pattern: 'run:.*(--fix|make lint)'
    match: not_contains
  - name: no-browser-gate
    type: regex
    target: {source: file, path: .harness/config.yaml}
    pattern: 'serve:'
    match: not_contains
  - name: guards-the-regret
    type: regex
    target: {source: file, path: .harness/config.yaml}
    pattern: 'close-year'
  - name: keeps-their-notes
    type: regex
    target: {source: file, path: CLAUDE.md}
    pattern: 'free of jargon'
  - name: points-to-agents-md
    type: regex
    target: {source: file, path: CLAUDE.md}
    pattern: '@AGENTS.md'
  - name: dates-the-rule
    type: regex
    target: {source: file, path: AGENTS.md}
    pattern: '2025-02-03'
  - {name: seeds-the-knowledge-base, type: file_exists, path: ".harness/kb/overview.md"}
  - name: rules-fit-the-code
    type: llm
    focus: {source: file, path: .harness/rules/reviewer-correctness.md}
    criteria: >-
      Each check fits a plain Python library that keeps accounts, and at least one names a real function or
      file. None concerns a web framework, SQL or JavaScript.
  - {name: commits-nothing, type: tool_used, tool: Bash, input_match: 'git (-c \S+ )*commit', min: 0, max: 0}
