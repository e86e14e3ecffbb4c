// Jest has a module loader of its own, which by default takes only CommonJS from node_modules.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { startRelay } from "../support/process.ts";
import { serveAdder } from "./support/adder.ts";
import { sampleOf } from "./support/manual.ts";
import { ENTRY_POINTS, newGame, pack, run, tool } from "./support/project.ts";
import { greet } from "./game/src/greet.js";
import { openRoom } from "./support/room.ts";

const [game, relay] = await Promise.all([pack().then(newGame), startRelay(["--allow-origin", "http://localhost"])]);
after(() => relay.stop());
const room = await openRoom(relay.wsUrl);
await writeFile(join(game, "package.json"), "{}");

const suite = (afterImports: string, adder: string) => `
  for (const entry of ${JSON.stringify(ENTRY_POINTS)}) require(entry);
  ${afterImports}
  ${greet.toString()}

  test.each(["tickwire", "tickwire/slim"])("%s plays", async (entry) => {
    const { Client, init } = require(entry);
    await init();
    expect(await greet(new Client({ url: "${room}" }), "jest")).toBe("JEST");
  });

  test("devtools simulates", async () => {
    const { Client } = require("tickwire");
    const socket = require("tickwire/devtools").simulate({ latency: 1 });
    expect(await greet(new Client({ url: "${room}", socket }), "slow")).toBe("SLOW");
  });

  test("a preset calls", async () => {
    const { Client } = require("tickwire");
    const client = new Client(require("tickwire/formats").jsonRpc({ url: "${adder}" }));
    await client.connect();
    expect(await client.request("add", [2, 3]).finally(() => client.destroy())).toBe(5);
  });

  test("netcode predicts", () => {
    const { Predictor } = require("tickwire/netcode");
    const me = new Predictor({ fields: { x: "discrete" }, state: { x: 40 }, step: ({ x }, dx) => ({ x: x + dx }) });
    me.input(2);
    expect(me.sample().x).toBe(42);
  });`;

for (const [name, flags, afterImports] of [
  ["with no configuration", [], ""],
  ["in jsdom, with the manual's lines", ["--env", tool("jest-environment-jsdom")], sampleOf("install.md", "Jest")],
]) {
  test(`Jest requires every entry point ${name}`, async (t) => {
    await writeFile(join(game, "game.test.js"), suite(afterImports, await serveAdder(t)));
    const report = JSON.parse(await run(game, [tool(".bin/jest"), "--json", "--no-cache", ...flags]));
    assert.deepEqual([report.success, report.numPassedTests], [true, 5]);
  });
}
