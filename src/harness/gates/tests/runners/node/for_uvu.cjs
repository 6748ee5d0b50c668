// uvu: follow each suite as it is queued. It has no reporter, and exits 0 if a test waits for what never comes.
const { caller, record } = require("./record.cjs");

module.exports = function attach() {
  const results = record("uvu");
  const { bind } = Function.prototype;
  let waiting = 0;

  async function run(runner, suite, name, file) {
    Function.prototype.bind = bind;
    const groups = name ? [name] : [];
    const tests = [...suite.tests, ...suite.only].map((test) => follow(test));
    const summary = await runner(suite, name);
    for (const test of tests) results.add(file, [...groups, test.name], test.outcome, test.message);
    const [errors] = summary;
    if (errors.length && !tests.some((test) => test.outcome === "failed")) results.add(file, [], "failed", errors);
    results.carryOn();
    waiting -= 1;
    return summary;
  }

  // Its tests are out of reach, except as `runner.bind(0, suite, name)` puts them in the queue.
  Function.prototype.bind = function (_, suite, name) {
    if (this.name !== "runner" || !Array.isArray(suite?.tests)) return bind.apply(this, arguments);
    const file = caller();
    waiting += 1;
    return () => run(this, suite, name, file);
  };
  process.once("exit", () => Function.prototype.bind === bind && !waiting && results.close());
};

function follow(test) {
  const { name, handler } = test;
  const seen = { name, outcome: "skipped", message: "" };
  test.handler = async (state) => {
    try {
      await handler(state);
      seen.outcome = "passed";
    } catch (error) {
      seen.outcome = "failed";
      seen.message = [error?.message, error?.details, error?.stack].filter(Boolean).join("\n");
      throw error;
    }
  };
  return seen;
}
