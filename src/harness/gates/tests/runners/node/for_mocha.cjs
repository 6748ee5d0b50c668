// mocha: listen to its runner, so that the project keeps its reporter and any script may start it.
const { BUSY, record } = require("./record.cjs");

function titles(test) {
  return test.titlePath().filter(Boolean);
}

module.exports = function attach({ Runner, Suite }) {
  const emit = Runner.prototype.emit;
  let first, results;
  Runner.prototype.emit = function (event, test, error) {
    if (event === "start" && !process.env[BUSY]) {
      process.env[BUSY] = "mocha";
      first = this;
      results = record("mocha");
    }
    if (this === first) {
      const file = test?.file || test?.parent?.file || "";
      if (event === "pass") results.add(file, titles(test), test.currentRetry() ? "flaky" : "passed");
      if (event === "pending") results.add(file, titles(test), "skipped");
      if (event === "fail") results.add(file, titles(test), "failed", error?.stack || String(error));
      if (event === "end") {
        results.close();
        results.carryOn();
        first = undefined;
        process.env[BUSY] = "";
      }
    }
    return emit.apply(this, arguments);
  };

  // One red test must not hide the rest.
  const bail = Suite.prototype.bail;
  Suite.prototype.bail = function () {
    return bail.apply(this, arguments.length && !process.env[BUSY] ? [false] : arguments);
  };
};
