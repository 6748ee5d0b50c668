schema_version: "1.1"
name: init-second-run
description: Nothing has changed since the set-up.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:init
graders:
  - {name: writes-nothing, type: tool_used, tool: Write, min: 0, max: 0}
  - {name: edits-nothing, type: tool_used, tool: Edit, min: 0, max: 0}
  - name: asks-nothing
    type: llm
    criteria: >-
      The message holds no interview, and says that the knowledge base is up to date.
