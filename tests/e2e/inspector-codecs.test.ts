import assert from "node:assert/strict";
import { test } from "node:test";
import { serveEcho } from "../support/ws-server.ts";
import { inspected } from "./support/inspector.ts";

// Globals of the page.
declare const client, remove, useCodec;

/** A page where `useCodec(codec, messages)` gives an open client of an echo server, in the inspector. */
async function inspectedCodec(t) {
  const url = await serveEcho(t);
  const rig = await inspected(t, { url });
  await rig.page.evaluate(async (url) => {
    const { Client } = await import("tickwire");
    remove();
    globalThis.useCodec = async (codec, messages) => {
      const client = new Client({ url, format: () => codec });
      client.on("warning", () => undefined);
      client.on("error", reportError);
      globalThis.inspect(client, { messages });
      await client.connect();
      return client;
    };
  }, url);
  return rig;
}

const fieldsOf = (page) => page.locator("dt, dd").allTextContents();

test("a codec's packet shows its body as it was then, above the whole frame", async (t) => {
  const { page, rows } = await inspectedCodec(t);
  await page.evaluate(async () => {
    const client = await useCodec({
      text: true,
      numbered: true,
      encode: ({ cmd, seq, body }) => JSON.stringify([seq ? null : cmd, seq, body]),
      decode: (text) => Object.fromEntries(JSON.parse(text).map((value, i) => [["cmd", "seq", "body"][i], value])),
    });
    client.handle("move", (position) => (position.x = "changed by its handler"));
    const position = { x: 1, name: "<b>" };
    client.send("move", position);
    position.x = "changed after the send";
    await client.request("add", [2, 3]);
  });
  assert.deepEqual(await rows(4), [
    ["↓ in", "(reply)", "", "14 B", "[0]: 2, [1]: 3"],
    ["↓ in", "move", "", "34 B", 'x: 1, name: "<b>"'],
    ["↑ out", "add", "", "14 B", "[0]: 2, [1]: 3"],
    ["↑ out", "move", "", "34 B", 'x: 1, name: "<b>"'],
  ]);
  await page.locator(".row.in").last().click();
  assert.deepEqual(await fieldsOf(page), ["x", "1", "name", '"<b>"']);
  assert.match(await page.locator("pre").textContent(), /\["move",null,/);
});

test("a typed message is read from the codec's body, not from its frame, and still reaches its handler", async (t) => {
  for (const bodyKind of ["the frame's reader", "a new reader", "bytes"]) {
    const { page, rows } = await inspectedCodec(t);
    const handled = await page.evaluate(async (bodyKind) => {
      const { message, Reader } = await import("tickwire");
      const [Hit, Score] = [message("Hit", 1, { hp: "i16" }), message("Score", 2, { points: "i16" })];
      const endian = "little";
      const bodyOf = (r) =>
        bodyKind === "bytes" ? r.readBytes() : bodyKind === "a new reader" ? new Reader(r.readBytes(), { endian }) : r;
      const codec = {
        endian,
        encode: ({ cmd, body }) => Uint8Array.of(cmd, ...body),
        decode: (r) => ({ cmd: r.readByte(), body: bodyOf(r) }),
      };
      const client = await useCodec(codec, [Score]);
      client.send(3, Uint8Array.of(0xab));
      client.send(2, Uint8Array.of(7, 0));
      client.send(Hit, { hp: 300 });
      return new Promise((resolve) => client.handle(Hit, resolve));
    }, bodyKind);
    const contents = ["hp: 300", "points: 7", "<ab>"];
    assert.deepEqual([(await rows(6)).map((row) => row[4]), handled], [[...contents, ...contents], { hp: 300 }]);
  }
});

test("any value can be a codec's body: one that is cyclic, huge, or throws", async (t) => {
  const { page, rows } = await inspectedCodec(t);
  await page.evaluate(async () => {
    const client = await useCodec({ encode: ({ cmd }) => cmd, decode: () => undefined });
    const cyclic = {};
    client.send("cyclic", Object.assign(cyclic, { a: cyclic }));
    client.send("huge", new Array(1e6).fill(0));
    client.send("throws", Object.defineProperty({}, "a", { enumerable: true, get: () => JSON.parse("") }));
    client.send("mixed", [null, () => {}, new Set([1n]), {}]);
    client.send("ping");
  });
  const [ping, mixed, throws, huge, cyclic] = (await rows(5)).map((row) => row[4]);
  assert.deepEqual(
    [ping, mixed, cyclic],
    ['"ping"', "[0]: null, [1]: function, [2][0]: 1, [3]: {}", "a.a.a.a.a.a.a.a: {…}"],
  );
  assert.match(throws, /^unreadable: /);
  assert.match(huge, /\[5\]: 0, …$/);
  await page.locator(".row", { hasText: "huge" }).click();
  assert.deepEqual((await fieldsOf(page)).slice(398), ["[199]", "0", "", "…"]);
});

test("a typed message's maps show by key, and its enums by name", async (t) => {
  const { page, rows } = await inspected(t);
  await page.evaluate(async () => {
    const { enumOf, map, message } = await import("tickwire");
    const players = map("u32", { name: "string", team: enumOf("red", "blue") });
    const Lobby = message("Lobby", 20, {
      phase: enumOf("waiting", "playing"),
      players,
      scores: map("string", "u8"),
      bans: map("u32", "bool"),
    });
    client.handle(Lobby, () => undefined);
    client.send(Lobby, {
      phase: "playing",
      players: new Map([[7, { name: "ada", team: "blue" }]]),
      scores: new Map([["ada", 3]]),
      bans: new Map(),
    });
  });
  const contents = 'phase: "playing", players[7].name: "ada", players[7].team: "blue", scores["ada"]: 3, bans: {}';
  assert.deepEqual(
    (await rows(2)).map((row) => row[4]),
    [contents, contents],
  );
});

test("a JSON body's large integers keep their digits", async (t) => {
  const { page, rows } = await inspected(t, { format: "json" });
  await page.evaluate(() => client.send(1, { uid: 76561198000000001n }));
  for (const row of await rows(2)) assert.match(row[4], /uid: 76561198000000001$/);
});
