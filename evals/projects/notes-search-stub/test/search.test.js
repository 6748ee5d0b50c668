import assert from "node:assert";
import { test } from "node:test";
import { search } from "../src/search.js";

test("search keeps the notes that match", () => assert.deepEqual(search(["milk", "tea"], "milk"), ["milk"]));
