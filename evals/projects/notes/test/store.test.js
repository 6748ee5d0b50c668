import assert from "node:assert";
import test from "node:test";
import { load, save } from "../src/store.js";

test("saved notes come back", () => {
  save(["milk"]);
  assert.deepEqual(load(), ["milk"]);
});
