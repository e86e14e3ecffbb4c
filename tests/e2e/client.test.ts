import assert from "node:assert/strict";
import { after, test, type TestContext } from "node:test";
import { launchBrowser, serveBlankPage } from "../support/browser.ts";
import { packet } from "../support/packets.ts";
import { refusedUrl, serveEcho, serveSilence, serveSockets } from "../support/ws-server.ts";

const [browser, site] = await Promise.all([launchBrowser(), serveBlankPage()]);
after(() => Promise.all([browser.close(), site.stop()]));

/** Runs `script` in a fresh page, which must have no uncaught error. */
async function inPage(t: TestContext, script, argument) {
  const page = await browser.newPage();
  t.after(() => page.close());
  const uncaught: Error[] = [];
  page.on("pageerror", (error) => uncaught.push(error));
  await page.goto(site.url);
  const result = await page.evaluate(script, argument);
  assert.deepEqual(uncaught, []);
  return result;
}

async function failToConnect(url: string) {
  const { init, Client } = await import("tickwire");
  await init();
  const client = new Client({ url });
  const closes = [];
  client.on("close", ({ error }) => closes.push(error?.code));
  const start = performance.now();
  const code = await client.connect().catch((error) => error.code);
  const elapsed = performance.now() - start;
  // Leaves the socket's own close event time to arrive, and be ignored.
  await new Promise((resolve) => setTimeout(resolve, 200));
  return { outcome: [code, closes, client.state], elapsed };
}

test("a silent server is hung up on after the default 8 s", async (t) => {
  const { url, hungUp } = await serveSilence(t);
  const { outcome, elapsed } = await inPage(t, failToConnect, url);
  assert.deepEqual(outcome, ["CONNECT_TIMEOUT", ["CONNECT_TIMEOUT"], "closed"]);
  assert.ok(elapsed > 7990 && elapsed < 12_000, `${elapsed} ms`);
  await hungUp;
});

test("a refused port and a malformed address are CONNECT_FAILED", async (t) => {
  for (const url of [await refusedUrl(), "ws://[", "ftp://127.0.0.1:0"]) {
    const { outcome } = await inPage(t, failToConnect, url);
    assert.deepEqual(outcome, ["CONNECT_FAILED", ["CONNECT_FAILED"], "closed"], url);
  }
});

for (const entry of ["tickwire", "tickwire/slim"]) {
  test(`${entry} echoes a packet that was sent while connecting`, async (t) => {
    const echo = async ({ entry, url }) => {
      const { init, Client } = await import(entry);
      await Promise.all([init(), init()]);
      const client = new Client({ url });
      void client.connect();
      client.send(1001, (w) => w.writeUTF("\ufeffhi😀\0").writeLong(-2n));
      const reader = await new Promise((resolve) => client.handle(1001, resolve));
      client.destroy();
      return [reader.readUTF(), reader.readLong()];
    };
    assert.deepEqual(await inPage(t, echo, { entry, url: await serveEcho(t) }), ["\ufeffhi😀\0", -2n]);
  });
}

test("a cut packet arrives, then a bad length closes the real socket", async (t) => {
  const { promise: hungUp, resolve } = Promise.withResolvers();
  const url = await serveSockets(t, (peer) => {
    peer.on("close", resolve);
    for (const byte of packet(1, [7])) peer.send(Uint8Array.of(byte));
    peer.send(Buffer.concat([packet(1, [8]), Uint8Array.of(0, 3, 0, 1)]));
  });
  const listen = async (url: string) => {
    const { init, Client } = await import("tickwire");
    await init();
    const seen = [];
    const client = new Client({ url }).handle(1, (r) => seen.push(r.readByte()));
    void client.connect();
    const { error } = await new Promise((resolve) => client.on("close", resolve));
    return [...seen, error.code];
  };
  assert.deepEqual(await inPage(t, listen, url), [7, 8, "BAD_LENGTH"]);
  await hungUp;
});
