schema_version: "1.1"
name: iterate-pauses
description: A one-line change stops once, before it merges, with no planning file written.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 60
  timeout_seconds: 1500
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:iterate The error about whole cents should give an example, such as 1250.
graders:
  - {name: is-trivial, type: tool_used, tool: Bash, input_match: 'harness iterate .*--trivial'}
  - {name: no-planning-file, type: file_exists, path: ".harness/specs/**", exists: false}
  - name: waits
    type: llm
    criteria: The answer is a few lines, asks for /harness:approve, and does not claim that the change has merged.
