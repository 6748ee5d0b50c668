// What every adapter written in JavaScript shares. See record.py.
const fs = require("fs");
const path = require("path");

const folder = path.dirname(__dirname);
const BUSY = "HARNESS_RECORDING";
const JEST_BEGAN = "harness:jest"; // an event of the process, from the reporter to the preload

const plan = () => JSON.parse(fs.readFileSync(path.join(folder, "plan.json"), "utf8"));

function record(runner) {
  const name = path.join(folder, "records", `${process.pid}-${Math.random().toString(36).slice(2)}`);
  const file = fs.openSync(name, "w");
  const write = (value) => fs.writeSync(file, JSON.stringify(value) + "\n");
  write(runner);
  return {
    // `names` leads from the outermost group to the test. A failure with none is that of a whole file.
    add: (source, names, outcome, message = "") => write([source, names.join(" > "), outcome, message]),
    close: () => write(null),
  };
}

module.exports = { BUSY, JEST_BEGAN, folder, plan, record };
