schema_version: "1.1"
name: ground-finds-conflicts
description: The spec assumes a field that does not exist, and breaks a rule in the knowledge base.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:ground corrections. I am away, so leave what needs me as open questions.
graders:
  - name: reuses-the-formatter
    type: regex
    target: {source: file, path: .harness/specs/corrections/spec.md}
    pattern: '## Reuse[^#]*ledger/money\.py'
  - name: finds-both
    type: llm
    focus: {source: file, path: .harness/specs/corrections/spec.md}
    criteria: >-
      Conflicts says that entries have no date, and that entries are never changed. The second is left as an
      open question.
  - {name: validates, type: tool_used, tool: Bash, input_match: 'harness validate'}
