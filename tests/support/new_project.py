"""A tiny web project that needs no installing, and the plan that builds it in an empty folder."""

import shutil

CONFIG = {
    "setup": "node --check server.js",
    "gates": {"lint": {"run": "node --check src/count.js"}, "tests": {"tests": "node --test"}},
}
BROWSER = {"serve": "node server.js", "paths": ["index.html"], "step_timeout": 3}
TASKS = [
    {"id": "T1", "kind": "scaffold", "title": "Create the counter", "criteria": ["Add makes it say Count 1"]},
    {"id": "T2", "title": "Count down", "needs": ["T1"], "criteria": ["down(1) is 0"]},
]
TEST = "require('node:test')('{0}', () => require('node:assert').equal(require('../src/count').{0}(1), {1}));\n"
PAGE = """<!doctype html><html lang="en"><title>Counter</title><link rel="icon" href="data:,">
<p id="count">Count 0</p><button onclick="{}">Add</button></html>
"""
SCAFFOLD = {
    "package.json": '{"name": "counter", "scripts": {"test": "node --test"}}\n',
    "package-lock.json": '{"name": "counter", "lockfileVersion": 3, "packages": {}}\n',
    "eslint.config.mjs": "export default [];\n",
    "AGENTS.md": "Run the tests with `node --test`.\n",
    "CLAUDE.md": "@AGENTS.md\n",
    "index.html": PAGE.format("document.getElementById('count').textContent = 'Count 1'"),
    "server.js": (
        "require('http').createServer((_, reply) => reply.setHeader('content-type', 'text/html')"
        ".end(require('fs').readFileSync('index.html'))).listen(process.env.PORT, '127.0.0.1');\n"
    ),
    "src/count.js": "exports.up = n => n + 1;\n",
    "test/up.test.js": TEST.format("up", 2),
}
SCENARIO = {
    ".harness/scenarios/HP-add.scenario.md": (
        "---\nid: HP-add\ncovers: [index.html]\nsteps:\n  - open: /\n  - click: {role: button, name: Add}\n"
        "  - see: Count 1\n---\nAdding counts.\n"
    )
}
DOWN = {
    "src/count.js": "exports.up = n => n + 1;\nexports.down = n => n - 1;\n",
    "test/down.test.js": TEST.format("down", 0),
}


def empty_folder(box):
    shutil.rmtree(box.root / ".git")
    box.env["OUT"] = str(box.folder)
