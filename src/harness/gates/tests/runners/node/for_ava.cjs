// ava: listen to the state of its run. Its TAP names no files, and renames every test when a second file arrives.
const path = require("path");
const { pathToFileURL } = require("url");
const { record } = require("./record.cjs");

const FAULTS = [
  ...["hook-failed", "internal-error", "missing-ava-import", "process-exit", "shared-worker-error", "timeout"],
  ...["uncaught-exception", "unhandled-rejection", "worker-failed"],
];

function explain({ type, title, err = {} }) {
  const details = (err.formattedDetails || err.values || []).map((each) => `${each.label}\n${each.formatted}`);
  return [type === "test-failed" ? "" : title || type, err.message, ...details, err.stack].filter(Boolean).join("\n");
}

module.exports = async function attach(home) {
  const { prototype } = (await import(pathToFileURL(path.join(home, "lib/run-status.js")))).default;
  const { emitStateChange, suggestExitCode } = prototype;
  const faulty = new Set();
  let opened;
  const results = () => (opened ??= record("ava"));
  prototype.emitStateChange = function (event) {
    const { type, testFile: file = "", title } = event;
    if (type === "test-passed") results().add(file, [title], event.knownFailing ? "skipped" : "passed");
    if (type === "test-failed") results().add(file, [title], "failed", explain(event));
    if (type === "selected-test" && (event.skip || event.todo)) results().add(file, [title], "skipped");
    // A file's first fault is the cause of its others.
    if (FAULTS.includes(type) && !faulty.has(file)) {
      faulty.add(file);
      results().add(file, [], "failed", explain(event));
    }
    return emitStateChange.apply(this, arguments);
  };
  prototype.suggestExitCode = function () {
    results().close();
    results().carryOn();
    return suggestExitCode.apply(this, arguments);
  };
};
