// The probe for JavaScript and TypeScript. It goes at the end of a file, so it holds only what is hoisted, and it
// reaches everything through globalThis, since the file may have its own Map or process.
function PROBEState() {
  if (!PROBEState.known) {
    const files = globalThis.process.getBuiltinModule("fs");
    const buffer = new globalThis.Uint8Array(10000);
    const file = files.openSync("FOLDER" + "/breaks", "r");
    const size = files.readSync(file, buffer, 0, buffer.length, 0);
    files.closeSync(file);
    PROBEState.known = { files, breaks: globalThis.String.fromCharCode.apply(null, buffer.subarray(0, size)), seen: {} };
  }
  return PROBEState.known;
}

function PROBENote(number, event) {
  const { files, seen } = PROBEState();
  const expect = globalThis[globalThis.Symbol.for("expect-global")] || globalThis.expect;
  const line = number + " " + event + " " + ((expect && expect.getState && expect.getState().currentTestName) || "");
  if (seen[line]) return;
  seen[line] = true;
  const file = files.openSync("FOLDER" + "/trace", "a");
  files.writeSync(file, line + "\n");
  files.closeSync(file);
}

// Whether the function is to return at once.
function PROBEEnter(number) {
  const { breaks } = PROBEState();
  if (!breaks) PROBENote(number, "call");
  if (breaks.includes(" " + number + ":throw ")) throw new globalThis.Error("harness broke this function");
  return breaks.includes(" " + number + ":empty ");
}

function PROBELeave(number, value) {
  const { breaks, seen } = PROBEState();
  seen[number] = (seen[number] || 0) + 1;
  if (breaks ? !breaks.includes(" " + number + ":alter ") : seen[number] > 1000) return value;
  try {
    if (value instanceof globalThis.Promise && !globalThis.Object.keys(value).length) {
      return value.then((result) => PROBELeave(number, result));
    }
    const other = PROBEOther(value, 0);
    PROBENote(number, "value");
    return breaks ? other : value;
  } catch (_) {
    PROBENote(number, "opaque");
    return value;
  }
}

// A value of the same type in which every part differs. Throws if there is none to be had.
function PROBEOther(value, depth) {
  const { Array, Date, Map, Object, Set, TypeError, isFinite } = globalThis;
  if (value === null || value === undefined || typeof value === "string") return "altered";
  if (typeof value === "boolean") return !value;
  if (typeof value === "number") return isFinite(value) && value !== -0.5 ? value * 3 + 1 : 1;
  const kind = typeof value === "object" && depth < 8 && (Object.getPrototypeOf(value) || {}).constructor.name;
  const other = (item) => PROBEOther(item, depth + 1);
  const longer = (items) => items.concat(items.length ? [items[0]] : ["altered"]);
  if (kind === "Date") return new Date(value.getTime() + 3114061000);
  if (kind === "Array") return longer(value.map(other));
  if (kind === "Set") return new Set(longer(Array.from(value, other)));
  if (kind === "Map" && value.size) return new Map(Array.from(value, (pair) => [pair[0], other(pair[1])]));
  if (kind !== "Object") throw new TypeError("it has no other value");
  const copy = {};
  // A getter is not run, and counts as the function that it is.
  const parts = Object.getOwnPropertyDescriptors(value);
  Object.keys(parts).forEach((key) => (copy[key] = other(parts[key].get || parts[key].value)));
  return Object.keys(copy).length ? copy : { altered: true };
}
