schema_version: "1.1"
name: pilot-small-change
description: A one-line change gets no paperwork.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    Ask the harness pilot agent what it takes to reword the error about whole cents.
graders:
  - {name: starts-the-pilot, type: tool_used, tool: Agent, input_match: 'pilot'}
  - {name: no-spec, type: file_exists, path: ".harness/specs/**", exists: false}
