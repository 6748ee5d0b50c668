import assert from "node:assert";
import test from "node:test";
import { page } from "../src/page.js";

test("markup in a note stays text", () => assert.ok(!page(["<b>"]).includes("<b>")));
