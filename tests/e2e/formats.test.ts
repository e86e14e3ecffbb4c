import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, serveBlankPage } from "../support/browser.ts";
import { hex, packet, pieces, unhex } from "../support/packets.ts";
import { serveBridged } from "../support/websockify.ts";
import { serveSockets } from "../support/ws-server.ts";
import vectors from "../vectors/formats.json" with { type: "json" };

const [browser, site] = await Promise.all([launchBrowser(), serveBlankPage()]);
after(() => Promise.all([browser.close(), site.stop()]));

/** Runs `script` in a page where `connect(options)` gives an open client, and `warnings` has its codes. */
async function play(t, script, argument) {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(site.url);
  await page.evaluate(async () => {
    const { init, Client } = await import("tickwire");
    await init();
    globalThis.warnings = [];
    globalThis.connect = async (options) => {
      const client = new Client(options);
      client.on("warning", ({ code }) => warnings.push(code));
      await client.connect();
      return client;
    };
  });
  return page.evaluate(script, argument);
}

/** Pauses between pieces, so that the bridge forwards them apart. */
async function trickle(socket, bytes: Uint8Array) {
  for (const piece of pieces(bytes, 3)) await sleep(2, socket.write(piece));
}

for (const { name, format, packets } of vectors.formats) {
  test(`${name}: requests cross ${name === "Leaf" ? "a WebSocket" : "websockify"}`, async (t) => {
    const wire = packets.map((p) => p.wire).join("");
    let received = "";
    const url = await (name === "Leaf" ? serveSockets : serveBridged)(t, (socket) =>
      socket.on(name === "Leaf" ? "message" : "data", (data) => {
        received += hex(data);
        if (received.length < wire.length) return;
        if (name === "Leaf") for (const p of packets) socket.send(unhex(p.wire));
        else trickle(socket, unhex(wire));
      }),
    );
    const sent = packets.map(({ cmd, header, body }) => ({ cmd, header, body: [...unhex(body)] }));
    const script = async ({ sent, ...options }) => {
      const client = await connect(options);
      const replies = sent.map(({ cmd, header, body }) => client.request(cmd, new Uint8Array(body), { header }));
      return (await Promise.all(replies)).map((r) => ({ cmd: r.cmd, header: r.header, body: [...r.readBytes()] }));
    };
    assert.deepEqual([await play(t, script, { url, format, sent }), received], [sent, wire]);
  });
}

test("json: a greeting is skipped, and objects survive the bridge's cuts", async (t) => {
  const url = await serveBridged(t, (socket) =>
    createInterface({ input: socket }).on("line", (line) => {
      const { pid, uid } = JSON.parse(line);
      trickle(socket, Buffer.from(`Hello!${JSON.stringify({ pid, uid })}{"pid":2,"retCode":3}`));
    }),
  );
  const script = async (url) => {
    const client = await connect({ url, format: { type: "json", delimiter: "\n" } });
    const reply = await client.request(1, { uid: "世界😀" });
    const pushed = await new Promise((resolve) => client.handle(2, resolve));
    return [reply, pushed, [...new Set(warnings)]];
  };
  assert.deepEqual(await play(t, script, url), [{ pid: 1, uid: "世界😀" }, { pid: 2, retCode: 3 }, ["BAD_MESSAGE"]]);
});

test("text: lines cross websockify, and text messages a WebSocket", async (t) => {
  const answer = (line) => `AT ${line.split(" ").reverse().join(" ")}`;
  const bridged = await serveBridged(t, (socket) =>
    createInterface({ input: socket }).on("line", (line) => trickle(socket, Buffer.from(`${answer(line)}\r\n`))),
  );
  const direct = await serveSockets(t, (socket) =>
    socket.on("message", (data, isBinary) => socket.send(answer(isBinary ? "binary" : String(data)))),
  );
  const script = async (options) => [...(await (await connect(options)).request("POS", ["😀", 1], { reply: "AT" }))];
  for (const [url, options] of [
    [bridged, { delimiter: "\n" }],
    [direct, { frames: "text" }],
  ]) {
    assert.deepEqual(await play(t, script, { url, format: { type: "text", ...options } }), ["1", "😀", "POS"]);
  }
});

test("an enciphered login's reply is awaited before the packets behind it", async (t) => {
  let name;
  const url = await serveSockets(t, (socket) =>
    socket.on("message", (data) => {
      name = String(data.subarray(6).map((byte, i) => byte ^ (i + 2)));
      socket.send(Buffer.concat([packet(1203, [7]), packet(700, [1 ^ 1])]));
      socket.send(packet(700, [2 ^ 2]));
      socket.close(1000);
    }),
  );
  const script = async (url) => {
    const { message, Receiver } = await import("tickwire");
    const xor =
      (key) =>
      ({ body }) => ({ body: body.map((byte) => byte ^ key++) });
    const client = await connect({ url, transform: () => ({ incoming: xor(0), outgoing: xor(0) }) });
    const [Login, LoginOk] = [message("Login", 1201, { name: "string" }), message("LoginOk", 1203, { id: "u8" })];
    const seen = [await client.request(Login, { name: "ada" }, { reply: LoginOk })];
    client.addReceiver(new Receiver("world").handle(700, (r) => seen.push(r.readByte())));
    await new Promise((resolve) => client.on("close", resolve));
    return [seen, warnings];
  };
  assert.deepEqual([await play(t, script, url), name], [[[{ id: 7 }, 1, 2], []], "ada"]);
});
