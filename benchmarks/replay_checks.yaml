# The projects of replay_checks.py, by the name of their clone.
parse: # r1chardj0n3s/parse. Needs pytest and pytest-cov
  last: "7384477"
  gates:
    tests: {tests: python -m pytest -q}
python-slugify: # un33k/python-slugify. Needs pytest, pycodestyle and text-unidecode
  last: "7b6d5d9"
  gates:
    lint: {run: bash format.sh}
    tests: {tests: python -m pytest -q test.py}
uuid: # google/uuid
  last: "2d3c2a9"
  gates:
    lint: {run: go vet ./...}
    tests: {tests: go test ./...}
mux: # gorilla/mux
  last: "db9d1d0"
  gates:
    lint: {run: go vet ./...}
    tests: {tests: go test ./...}
defu: # unjs/defu. Needs vitest 1, typescript 5.3, expect-type and @types/node in a node_modules above TMPDIR
  last: "80c0146"
  gates:
    types: {run: tsc --noEmit --skipLibCheck --moduleResolution node}
    tests: {tests: vitest run}
