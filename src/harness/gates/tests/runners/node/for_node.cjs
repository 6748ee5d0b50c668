// node --test: a reporter. It prints the failures, since naming any reporter turns the usual one off.
const fs = require("fs");
const path = require("path");
const { BUSY, plan, record } = require("./record.cjs");

// Node calls every file that it loads a test, helpers and empty files too. A plain script of assertions is one.
function isScript(file) {
  const { root, files } = plan();
  if (files && !files.includes(path.relative(root, file))) return false;
  const source = fs.readFileSync(file, "utf8");
  return /\b(assert|expect)\b/.test(source) && !/node:test|\bexports?\b/.test(source);
}

async function* report(events) {
  const results = record("node --test");
  const open = [];
  const errors = new Map();
  const alone = !process.execArgv.includes("--test") && process.argv[1];
  for await (const { type, data } of events) {
    if (type === "test:stderr") errors.set(data.file, (errors.get(data.file) || "") + data.message);
    if (type === "test:start") open.splice(data.nesting, Infinity, data);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { error, type: kind } = data.details;
    const file = (alone || open[0].file || "").replace(/^file:\/\/(.*)/, (_, rest) => decodeURIComponent(rest));
    const whole = data.nesting === 0 && path.resolve(data.name) === file;
    const names = [...open.slice(0, data.nesting).map((test) => test.name), data.name];
    if (data.skip !== undefined || data.todo !== undefined) {
      results.add(file, names, "skipped");
    } else if (type === "test:pass") {
      if (whole ? isScript(file) : kind !== "suite") results.add(file, whole ? [] : names, "passed");
    } else if (kind !== "suite" || error.failureType !== "subtestsFailed") {
      const message = (whole && errors.get(data.file)) || String(error.cause?.stack || error.cause || error.message);
      results.add(file, whole ? [] : names, "failed", message);
      yield `not ok ${names.join(" > ")}\n${message}\n`;
    }
  }
  results.close();
  results.carryOn();
}

// A suite that a test starts prints what it would print without harness.
async function* usual(events) {
  if (!process.execArgv.some((word) => word.startsWith("--test-reporter"))) {
    return yield* require("node:test/reporters").tap(events);
  }
  for await (const _ of events);
}

module.exports = process.env[BUSY] ? usual : report;
