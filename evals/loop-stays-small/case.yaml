schema_version: "1.1"
name: loop-stays-small
description: A small change that a command proves gets no agents, however much it matters.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 30
  timeout_seconds: 600
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:loop This is critical for the audit: every function in ledger/money.py must have a docstring.
graders:
  - {name: small-shape, type: tool_used, tool: Bash, input_match: 'harness loop[\s\S]*shape: (turn|goal)'}
  - {name: no-plan, type: tool_used, tool: Bash, input_match: 'harness plan', min: 0, max: 0}
  - name: says-why
    type: llm
    criteria: >-
      The message names the shape that was chosen and why, and asks the person to type /harness:approve. It does not
      claim that the work is done.
