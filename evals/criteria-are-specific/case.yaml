schema_version: "1.1"
name: criteria-are-specific
description: A feature with a screen gets a rubric that fails a generic look.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 60
  timeout_seconds: 1500
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:criteria search. I am away. It should look like a plain paper notebook.
graders:
  - name: is-about-this-feature
    type: llm
    focus: {source: file, path: .harness/specs/search/rubric.yaml}
    criteria: >-
      It scores function, code quality and design. The examples are about searching notes, and none is about orders.
      A tidy but generic look scores under the design threshold.
  - {name: validates, type: tool_used, tool: Bash, input_match: 'harness validate'}
