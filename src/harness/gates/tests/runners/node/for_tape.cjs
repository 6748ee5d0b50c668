// tape: listen to its results. Its TAP names no files, and numbers assertions in place of naming tests.
const { inspect } = require("util");
const { BUSY, caller, record } = require("./record.cjs");

module.exports = function attach({ prototype }) {
  const { push, close } = prototype;
  const tests = [];
  let first, results;

  function follow(test, file, groups) {
    const seen = { file, names: [...groups, test.name], failures: [], ran: false };
    tests.push(seen);
    test.on("test", (inner) => follow(inner, file, seen.names));
    test.on("end", () => (seen.ran = Boolean(test._cb) && !test._skip && !test._todo));
    test.on("result", (result) => {
      if (typeof result === "string" || result.ok || result.todo) return;
      const values = "expected" in result ? `\nexpected: ${inspect(result.expected)}\nactual: ${inspect(result.actual)}` : "";
      seen.failures.push(`${result.name}${values}\n${result.at || ""}`);
    });
  }

  prototype.push = function (test) {
    if (!process.env[BUSY]) {
      process.env[BUSY] = "tape";
      first = this;
      results = record("tape");
    }
    if (this === first) follow(test, caller(), []);
    return push.apply(this, arguments);
  };
  prototype.close = function () {
    if (this === first) {
      first = undefined;
      for (const { file, names, failures, ran } of tests) {
        results.add(file, names, failures.length ? "failed" : ran ? "passed" : "skipped", failures.join("\n"));
      }
      results.close();
      results.carryOn();
    }
    return close.apply(this, arguments);
  };
};
