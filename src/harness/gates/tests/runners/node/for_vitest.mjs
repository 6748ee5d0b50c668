// vitest: a reporter.
import shared from "./record.cjs";

const text = (errors = []) => errors.map((error) => [error.stack || error.message, error.diff].join("\n")).join("\n");

export default class {
  onInit() {
    this.record = shared.record("vitest");
  }

  // Version 4 calls only this, versions before 3 only the next, and version 3 both.
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // `errors` were thrown outside any test, and only the exit status tells of them.
  onFinished(files = [], errors = []) {
    if (this.closed) return;
    for (const file of files) this.walk(file.filepath, [], file);
    this.record.close();
    if (!errors.length) this.record.carryOn();
    this.closed = true;
  }

  walk(file, names, { tasks, result: { state, errors, retryCount } = {} }) {
    if (tasks) {
      if (state === "fail" && errors?.length) this.record.add(file, names, "failed", text(errors));
      for (const task of tasks) this.walk(file, [...names, task.name], task);
    } else {
      const outcome = { pass: retryCount ? "flaky" : "passed", fail: "failed" }[state] || "skipped";
      this.record.add(file, names, outcome, outcome === "failed" ? text(errors) : "");
    }
  }
}
