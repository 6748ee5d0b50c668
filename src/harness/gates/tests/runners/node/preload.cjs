// Runs as each Node process starts, and attaches an adapter if the process is a test runner.
const fs = require("fs");
const path = require("path");
const { BUSY, JEST_BEGAN, folder, plan, record } = require("./record.cjs");

const JEST_QUERY = /^(-[vh]|help|--(version|help|init|list-?tests|show-?config|clear-?cache))$/i;

const here = (name) => path.join(__dirname, name);

function addOptions(...options) {
  const end = process.argv.indexOf("--", 2);
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

// One red test must not hide the rest. The option also overrides a `bail` in the runner's config file.
function neverBail() {
  const isCount = (word, at) => /^\d+$/.test(word) && /^(-b|--bail)$/.test(process.argv[at - 1]);
  process.argv = process.argv.filter((word, at) => !/^(-b|--bail(=.*)?)$/.test(word) && !isCount(word, at));
  addOptions("--bail=0");
}

function wantedFiles() {
  const { root, files } = plan();
  return files && files.map((file) => path.join(root, file));
}

function attachJest() {
  const given = [...process.argv];
  let began = false;
  process.once(JEST_BEGAN, () => {
    began = true;
    // Tests may run in this process, and those of a command-line program may read its arguments.
    process.argv = given;
  });
  // With --passWithNoTests and no file to run, jest starts no reporter.
  if (!given.some((word) => JEST_QUERY.test(word))) {
    process.once("exit", (code) => began || code || record("jest").close());
  }
  const files = wantedFiles();
  // Before the options, some of which would take these for their own values.
  if (files) process.argv.splice(2, 0, ...files.map((file) => file.replace(/[^\w/-]/g, "\\$&") + "$"));
  if (files) addOptions("--passWithNoTests");
  neverBail();
  addOptions("--reporters=default", `--reporters=${here("for_jest.cjs")}`);
}

function attachVitest() {
  if (["bench", "list", "init"].includes(process.argv[2])) return;
  const files = wantedFiles();
  if (files) process.argv.splice(process.argv[2] === "run" ? 3 : 2, 0, ...files);
  if (files && !process.argv.includes("--passWithNoTests")) addOptions("--passWithNoTests");
  neverBail();
  if (!process.argv.some((word) => word.startsWith("--reporter"))) addOptions("--reporter=default");
  addOptions(`--reporter=${here("../../node_modules/for_vitest.mjs")}`);
}

function attachPlaywright() {
  if (process.argv[2] !== "test" || process.argv.some((word) => /^(-h|--help|--list)$/.test(word))) return;
  process.argv = process.argv.filter((word) => word !== "-x");
  addOptions("--max-failures=0");
  process.env.PW_TEST_REPORTER = here("for_playwright.cjs");
  process.env.PLAYWRIGHT_HTML_OPEN = process.env.PW_TEST_HTML_REPORT_OPEN = "never";
  process.env[BUSY] = "playwright test";
}

function attachAva(script) {
  process.argv = process.argv.filter((word) => word !== "--fail-fast");
  addOptions("--no-fail-fast");
  require("./for_ava.cjs")(script.replace(/(entrypoints\/)?cli\.m?js$/, ""));
}

function attachUvu() {
  if (process.argv.some((word) => /^(-[hv]|--help|--version)$/.test(word))) return;
  process.argv = process.argv.filter((word) => !/^(-b|--bail)$/.test(word));
  require("./for_uvu.cjs")();
  process.env[BUSY] = "uvu";
}

// Any script may run mocha or tape as a library, so those are known by what it loads.
function watchLibraries() {
  const { prototype } = require("module");
  const load = prototype.load;
  prototype.load = function (file) {
    const result = load.apply(this, arguments);
    if (/\/mocha\/lib\/mocha\.c?js$/.test(file) && this.exports.Runner) require("./for_mocha.cjs")(this.exports);
    if (file.endsWith("/tape/lib/results.js")) require("./for_tape.cjs")(this.exports);
    return result;
  };
}

// One test file of `node --test`, which calls it passed however it came to exit 0.
function watchTestFile(file) {
  const files = wantedFiles();
  if (files && !files.includes(file)) process.exit(0);
  const exit = process.exit;
  process.exit = function (code) {
    const usesRunner = process.moduleLoadList.includes("NativeModule test");
    const byRunner = /node:internal\/test_runner/.test(new Error().stack.split("\n")[2]);
    if (usesRunner && !byRunner && !code) {
      const results = record("node --test");
      results.add(file, [], "failed", "process.exit() ended this file, and the results of its tests with it.");
      results.close();
    }
    return exit.apply(this, arguments);
  };
}

// Yarn puts a `node` of its own first on PATH, which would hide the shim.
function keepFirst(shims) {
  const processes = require("child_process");
  const spawn = processes.spawn;
  processes.spawn = function (...given) {
    const env = given.find((each) => each && each.env)?.env;
    if (env?.PATH) env.PATH = `${shims}:${env.PATH}`;
    return spawn.apply(this, given);
  };
}

function start() {
  const script = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : "";
  const shims = path.join(folder, "bin");
  const entries = (process.env.PATH || "").split(":");
  if (process.env.NODE_TEST_CONTEXT) {
    watchTestFile(script);
    process.env[BUSY] = "node --test";
  } else if (/\/(jest(-cli)?\/bin\/jest\.js|react-scripts\/scripts\/test\.js)$/.test(script)) {
    attachJest();
    process.env[BUSY] = "jest";
  } else if (/\/vitest\/vitest\.mjs$/.test(script)) {
    attachVitest();
    process.env[BUSY] = "vitest";
  } else if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(script)) {
    attachAva(script);
    process.env[BUSY] = "ava";
  } else if (/\/(@playwright\/test|playwright)\/cli\.js$/.test(script)) {
    attachPlaywright();
  } else if (script.endsWith("/uvu/bin.js")) {
    attachUvu();
  } else if (/\/turbo\/bin\/turbo$/.test(script) && /^(run$|test)/.test(process.argv[2])) {
    if (!process.argv.some((word) => word.startsWith("--continue"))) addOptions("--continue");
  } else if (/\/yarn[^/]*$/.test(script)) {
    keepFirst(shims);
  }
  if (process.env[BUSY]) return;
  watchLibraries();
  if (!entries.includes(shims)) process.env.PATH = [shims, ...entries].join(":");
}

if (!process.env[BUSY] && require("worker_threads").isMainThread) start();
