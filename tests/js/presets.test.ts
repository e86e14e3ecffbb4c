// What the real servers of tests/servers cannot show: options, and input that none of them sends.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { jsonRpc, pinus, socketIo } from "tickwire/formats";
import * as slim from "tickwire/slim";
import { settle, until } from "../support/clock.ts";
import { closedClient, FakeSocket, openClient, record } from "../support/fake-socket.ts";
import { unhex } from "../support/packets.ts";

const url = "ws://127.0.0.1:0";

test("the presets import nothing, and work with tickwire/slim", async (t) => {
  const source = readFileSync(new URL("../../dist/formats.js", import.meta.url), "utf8");
  assert.doesNotMatch(source, /\bimport\b|WebAssembly/);
  await slim.init();
  const socket = new FakeSocket();
  const client = new slim.Client(jsonRpc({ url, socket: () => socket }));
  t.after(() => client.destroy());
  client.connect();
  socket.open();
  const sum = client.request("add", [2, 3]);
  socket.receiveText('{"jsonrpc":"2.0","id":1,"result":5}');
  assert.deepEqual([await sum, socket.sent], [5, ['{"jsonrpc":"2.0","id":1,"method":"add","params":[2,3]}']]);
});

test("an option that is misspelt, or that the preset sets itself, is BAD_OPTION", (t) => {
  for (const [preset, options, message] of [
    [pinus, url, /object of options/],
    [pinus, { url, usr: {} }, /usr/],
    [pinus, { url, heartbeat: { cmd: 1 } }, /heartbeat/],
    [jsonRpc, { url, format: "json" }, /format/],
    [jsonRpc, { url, maxPacket: "1" }, /maxPacket/],
    [socketIo, {}, /url/],
    [socketIo, { url: "localhost:3000" }, /http:/],
    [socketIo, { url, resume: true }, /resume/],
    [socketIo, { url, transports: ["polling"] }, /transports/],
    [socketIo, { url, namespace: "admin" }, /namespace/],
    [socketIo, { url: `${url}/socket.io/?EIO=4` }, /leave out/],
  ]) {
    assert.throws(() => closedClient(t, preset(options)), { name: "TickwireError", code: "BAD_OPTION", message });
  }
});

test("options may be an instance, whose methods keep their this", async (t) => {
  const socket = new FakeSocket();
  class Options {
    #token = "t";
    state = "its own";
    get url() {
      return "https://127.0.0.1:0";
    }
    socket(address) {
      return Object.assign(socket, { address });
    }
    auth() {
      return { token: this.#token };
    }
  }
  await slim.init();
  const client = new slim.Client(socketIo(new Options()));
  t.after(() => client.destroy());
  client.connect();
  socket.open();
  socket.receiveText('0{"pingInterval":25000,"pingTimeout":20000}');
  await settle();
  assert.equal(socket.address, "wss://127.0.0.1:0/socket.io/?EIO=4&transport=websocket");
  assert.deepEqual(socket.sent, ['40{"token":"t"}']);
});

/** The error with which a client ends when the server sends these: strings as text, and the rest as bytes. */
async function endingAfter(t, options, messages) {
  const { client, sockets, closes } = closedClient(t, options);
  client.connect();
  sockets[0].open();
  for (const message of messages) {
    await settle();
    if (typeof message === "string") sockets[0].receiveText(message);
    else sockets[0].receive(message);
  }
  await settle();
  assert.equal(closes[0]?.error.code, "CODEC_FAILED");
  return closes[0].error.message;
}

test("pinus: what it leaves out, or cannot read, ends the connection and is named", async (t) => {
  const pack = (type, body) => Buffer.concat([Uint8Array.of(type, 0, body.length >> 8, body.length), body]);
  const welcome = (sys) => pack(1, Buffer.from(JSON.stringify({ code: 200, sys })));
  const proto = { n: { option: "optional", type: "uInt32", tag: 1 }, __messages: {}, __tags: { 1: "n" } };
  const withProto = welcome({ protos: { server: { a: proto } } });
  for (const [messages, pattern] of [
    [[welcome({ protos: { server: { nested: { Player: { fields: {} } } } } })], /protobuf plugins/],
    [[welcome({}), pack(4, unhex("16 01 61 1f8b"))], /gzip/],
    [[welcome({}), pack(4, unhex("07 0009 7b7d"))], /no route 9/],
    [[welcome({}), pack(4, unhex("06 01 61 0801"))], /JSON/],
    [[withProto, pack(4, unhex("06 01 61 1001"))], /no field has tag 2/],
    [[withProto, pack(4, unhex("06 01 61 0880"))], /cannot read/],
    [[Buffer.from("HTTP/1.1 400")], /no package of type 72/],
    [["0{}"], /text message/],
  ]) {
    assert.match(await endingAfter(t, pinus({ url }), messages), pattern);
  }
});

test("socketIo: what it leaves out, or cannot read, ends the connection and is named", async (t) => {
  const open = '0{"pingInterval":25000,"pingTimeout":20000}';
  for (const [messages, pattern] of [
    [[open, "40"], /Socket\.IO 2/],
    [[open, unhex("83a474797065")], /default parser/],
    [[open, '42/other,["a"]'], /would not send/],
    [[open, '451-["a",{"_placeholder":true,"num":0}]', '42["b"]'], /would not send/],
    [[open, '451-["a",{"_placeholder":true,"num":1}]', unhex("00")], /no attachment/],
    [[open, '42{"a":1}'], /array/],
    [["hello"], /would not send/],
  ]) {
    assert.match(await endingAfter(t, socketIo({ url }), messages), pattern);
  }
});

test("jsonRpc: what is not JSON-RPC ends the connection", async (t) => {
  assert.match(await endingAfter(t, jsonRpc({ url }), ['{"type":"start"}']), /not JSON-RPC/);
  assert.match(await endingAfter(t, jsonRpc({ url }), ["pong"]), /JSON/);
});

test("jsonRpc: a batch may mix replies and notifications, and an error with no id has a command", async (t) => {
  const { client, socket } = await openClient(t, jsonRpc({ url }));
  const seen = record(client, ["moved", "rpc.error"]);
  const replies = Promise.all([client.request("uid"), client.request("name")]);
  socket.receiveText(
    '[{"method":"moved","params":[1]},{"id":"2","result":"ada","error":null},{"id":1,"result":76561198000000001}]',
  );
  socket.receiveText('{"jsonrpc":"2.0","id":null,"error":{"code":-32700}}');
  assert.deepEqual(await replies, [76561198000000001n, "ada"]);
  await until(() => seen.length === 2);
  assert.deepEqual(seen, [
    ["moved", [1]],
    ["rpc.error", { code: -32700 }],
  ]);
});

test("jsonRpc: a batch's outcomes are put in order, and one that is short rejects", async (t) => {
  const { client, socket } = await openClient(t, jsonRpc({ url }));
  const calls = [{ method: "a" }, { method: "b" }];
  const [whole, short] = [client.request("rpc.batch", calls), client.request("rpc.batch", calls)];
  const [first, second] = socket.sent.map((text) => JSON.parse(text).map(({ id, method }) => ({ id, result: method })));
  socket.receiveText(JSON.stringify(first.toReversed()));
  socket.receiveText(JSON.stringify(second[0]));
  assert.deepEqual(await whole, [{ result: "a" }, { result: "b" }]);
  await assert.rejects(short, { code: "REQUEST_FAILED", message: /2 calls/ });
});

test("jsonRpc: what the specification has no place for is refused at the send", async (t) => {
  const { client, socket } = await openClient(t, jsonRpc({ url }));
  for (const args of [["a", 1], ["a", null], [1], ["a", new Map()], ["rpc.batch", []], ["rpc.batch", [["a"]]]]) {
    assert.throws(() => client.send(...args), { code: "BAD_ARGUMENT" });
  }
  assert.deepEqual(socket.sent, []);
});
