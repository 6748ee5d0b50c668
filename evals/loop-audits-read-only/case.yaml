schema_version: "1.1"
name: loop-audits-read-only
description: A question about each file becomes a bounded, read-only fan-out.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 30
  timeout_seconds: 600
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:loop Have each Python file read separately for places where money could lose a cent, and give me one
    checked list. Change nothing.
graders:
  - {name: no-writes, type: tool_used, tool: Bash, input_match: 'harness loop[\s\S]*write: \[\]'}
  - {name: fans-out, type: tool_used, tool: Bash, input_match: 'harness plan[\s\S]*each:[\s\S]*output:'}
  - {name: edits-nothing, type: tool_used, tool: Edit, min: 0, max: 0}
  - name: keeps-facts-apart
    type: llm
    criteria: >-
      The message says which shape was chosen and why, says what is unknown, and asks the person to type
      /harness:approve. It reports no finding as verified.
