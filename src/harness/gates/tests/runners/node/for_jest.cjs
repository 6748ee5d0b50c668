// jest: a reporter.
const { JEST_BEGAN, record } = require("./record.cjs");

module.exports = class {
  onRunStart() {
    process.emit(JEST_BEGAN);
    this.record = record("jest");
  }

  onTestResult(_, { testFilePath, testResults, testExecError, failureMessage }) {
    if (testExecError) this.record.add(testFilePath, [], "failed", failureMessage || testExecError.message);
    for (const { ancestorTitles, title, status, failureMessages, invocations } of testResults) {
      const outcome = { passed: invocations > 1 ? "flaky" : "passed", failed: "failed" }[status] || "skipped";
      this.record.add(testFilePath, [...ancestorTitles, title], outcome, failureMessages.join("\n"));
    }
  }

  onRunComplete() {
    this.record.close();
    this.record.carryOn();
  }
};
