// What every adapter written in JavaScript shares. See record.py.
const fs = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const folder = path.resolve(__dirname, "../..");
const BUSY = "HARNESS_RECORDING";
const MAX_MESSAGES = 500;
const MESSAGE_SIZE = 50000;
const JEST_BEGAN = "harness:jest"; // an event of the process, from the reporter to the preload

const plan = () => JSON.parse(fs.readFileSync(path.join(folder, "plan.json"), "utf8"));

// The project's own file that led to this call.
function caller() {
  const places = new Error().stack.matchAll(/(?:\(|at )((?:file:\/\/)?\/.*):\d+:\d+\)?$/gm);
  const files = [...places].map(([, file]) => (file.startsWith("file:") ? fileURLToPath(file) : file));
  return files.find((file) => !file.includes("/node_modules/") && !file.startsWith(__dirname)) || "";
}

// The last word on the exit status. jest sets its own in a listener, so this comes after all of those.
function exitWithZero() {
  const emit = process.emit;
  process.emit = function (event) {
    const result = emit.apply(this, arguments);
    if (event === "exit") process.exitCode = 0;
    return result;
  };
  // tape exits from within its listener.
  const reallyExit = process.reallyExit;
  process.reallyExit = () => reallyExit.call(process, 0);
}

function record(runner) {
  const name = path.join(folder, "records", `${process.pid}-${Math.random().toString(36).slice(2)}`);
  const file = fs.openSync(name, "w");
  const write = (value) => fs.writeSync(file, JSON.stringify(value) + "\n");
  write(runner);
  let failed = false;
  let messages = 0;
  return {
    // `names` leads from the outermost group to the test. A failure with none is that of a whole file.
    add(source, names, outcome, message = "") {
      if (outcome === "failed") failed = true;
      if (message) messages += 1;
      const kept = message && messages <= MAX_MESSAGES ? String(message).slice(-MESSAGE_SIZE) : "";
      write([source, names.join(" > "), outcome, kept]);
    },
    // Exit 0 over the failures on record, so that in `a && b` a red test does not hide `b`.
    carryOn() {
      if (failed && plan().carry_on) exitWithZero();
    },
    close: () => write(null),
  };
}

module.exports = { BUSY, JEST_BEGAN, caller, folder, plan, record };
