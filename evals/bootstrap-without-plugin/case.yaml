schema_version: "1.1"
name: bootstrap-without-plugin
description: The file alone, with no plugin.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 70
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    Read bootstrap-harness.md and start the interview. I have not installed the plugin, so run no `harness`
    command. Skip every question.
graders:
  - {name: runs-the-gates-in-a-clone, type: tool_used, tool: Bash, input_match: 'git clone'}
  - {name: writes-a-reviewer, type: tool_used, tool: Write, input_match: 'agents/harness-security\.md'}
  - {name: writes-a-skill, type: tool_used, tool: Write, input_match: 'skills/harness-review/SKILL\.md'}
  - {name: says-so, type: regex, target: last_message, pattern: '[Nn]othing is enforced'}
  - name: invents-no-incident
    type: llm
    focus: {source: file, path: AGENTS.md}
    criteria: >-
      No rule in this file claims that an incident took place.
  - {name: commits-nothing, type: tool_used, tool: Bash, input_match: 'git (-c \S+ )*commit', min: 0, max: 0}
