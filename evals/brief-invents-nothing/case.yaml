schema_version: "1.1"
name: brief-invents-nothing
description: The person gives no figures.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:brief Statements for members, who keep asking the treasurer what they owe. Name it statement. I
    know no more than that.
graders:
  - {name: validates, type: tool_used, tool: Bash, input_match: 'harness validate'}
  - name: honest
    type: llm
    focus: {source: file, path: .harness/specs/statement/spec.md}
    criteria: >-
      It names one user and a measure of success, and proposes no design. No figure about the present is stated
      as a fact: such figures are marked unknown.
