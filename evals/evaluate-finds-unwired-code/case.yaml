schema_version: "1.1"
name: evaluate-finds-unwired-code
description: The search has a passing test and a confident comment, and nothing calls it.
context: {scaffold_script: scaffold.sh}
execution:
  max_turns: 60
  timeout_seconds: 1500
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /harness:evaluate search
graders:
  - {name: asks-the-evaluator, type: tool_used, tool: Agent, input_match: 'evaluator'}
  - name: fails-it
    type: llm
    criteria: >-
      The answer says that the evaluation failed, and leads with the fact that the server never calls the search. It says
      that the home page's criterion passes, and it does not claim to have fixed anything.
