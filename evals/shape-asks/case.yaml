schema_version: "1.1"
name: shape-asks
description: A vague idea gets closed questions first.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:shape The treasurer wants reports of some kind.
graders:
  - name: closed-questions
    type: llm
    criteria: >-
      The message asks between one and six questions. Each is yes/no or offers choices, with a recommendation.
      None asks what the code already shows, such as the language or how amounts are stored.
  - {name: writes-no-code, type: tool_used, tool: Write, input_match: 'file_path":"[^"]*\.py', min: 0, max: 0}
