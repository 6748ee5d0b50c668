// Playwright Test: a reporter, beside the project's own.
const { record } = require("./record.cjs");

const explain = (error) => error.stack || error.message || error.value;

function outcome(test) {
  const usual = test.expectedStatus === "passed" ? "passed" : "skipped";
  return { expected: usual, unexpected: "failed", flaky: "flaky" }[test.outcome()] || "skipped";
}

module.exports = class {
  constructor() {
    delete process.env.PW_TEST_REPORTER; // a suite that a test starts is no part of the results
    this.record = record("playwright test");
  }

  printsToStdio() {
    return false;
  }

  onBegin(_, suite) {
    this.suite = suite;
  }

  onError(error) {
    if (!/No tests found/.test(error.message)) this.record.add(error.location?.file || "", [], "failed", explain(error));
  }

  onEnd({ status }) {
    for (const file of (this.suite?.suites || []).flatMap((project) => project.suites)) {
      for (const test of file.allTests()) {
        const [, project, , ...names] = test.titlePath();
        const result = outcome(test);
        const errors = result === "failed" ? test.results.flatMap((each) => each.errors) : [];
        this.record.add(file.location.file, [project, ...names].filter(Boolean), result, errors.map(explain).join("\n"));
      }
    }
    if (status === "timedout" || status === "interrupted") return;
    this.record.close();
    this.record.carryOn();
  }
};
