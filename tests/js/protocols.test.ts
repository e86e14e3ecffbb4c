// Protocols of real servers, each in a description or a short codec, on the bytes that they put on the wire.
import assert from "node:assert/strict";
import test from "node:test";
import { Writer } from "tickwire";
import { openClient, record } from "../support/fake-socket.ts";
import { hex, pieces, unhex } from "../support/packets.ts";
import { timedClient } from "../support/timed-client.ts";

const bodyAsHex = (r, cmd) => [cmd, hex(r.readBytes())];
const compact = (text) => text.replaceAll(" ", "");

/** Checks that a stream gives these packets whole and however it is cut, and returns an open client. */
async function reads(t, format, wire, expected) {
  const bytes = unhex(wire);
  for (let size = 1; ; size++) {
    const rig = await openClient(t, { format });
    const seen = record(
      rig.client,
      expected.map(([cmd]) => cmd),
      bodyAsHex,
    );
    for (const piece of pieces(bytes, size)) rig.socket.receive(piece);
    assert.deepEqual([seen, rig.warnings, rig.closes], [expected, [], []]);
    if (size === bytes.length) return rig;
  }
}

test("Netty's protobuf varint", async (t) => {
  const format = { header: [["length", "varint"]], lengthCounts: "body" };

  const long = "ab".repeat(128);
  const { client, socket } = await reads(t, format, `04 0a026869 8001 ${long}`, [
    [0, "0a026869"],
    [0, long],
  ]);
  for (const body of ["0a026869", long]) client.send(0, unhex(body));
  assert.deepEqual(socket.sent, ["040a026869", `8001${long}`]);
});

test("a checksum that the length leaves out", async (t) => {
  const header = [
    ["magic", "u8", 0xa2],
    ["cmd", "u8"],
    ["length", "u8"],
  ];
  const format = { header, lengthCounts: "body", lengthAdjust: 2 };

  const wire = ["a2 10 02 0102 beef", "a2 10 02 0304 cafe"];
  const { client, socket } = await reads(t, format, wire.join(""), [
    [0x10, "0102beef"],
    [0x10, "0304cafe"],
  ]);
  for (const body of ["0102 beef", "0304 cafe"]) client.send(0x10, unhex(body));
  assert.deepEqual(socket.sent, wire.map(compact));
});

test("a length that counts from itself, after a magic number", async (t) => {
  const header = [
    ["magic", "u16", 0xcafe],
    ["length", "u16"],
    ["cmd", "u16"],
  ];
  const format = { header, lengthCounts: "rest", lengthAdjust: -2 };

  const { client, socket } = await reads(t, format, "cafe 0006 0007 6869".repeat(2), [
    [7, "6869"],
    [7, "6869"],
  ]);
  client.send(7, unhex("6869"));
  assert.deepEqual(socket.sent, [compact("cafe 0006 0007 6869")]);
});

test("zinx before March 2023", async (t) => {
  const format = {
    endian: "little",
    header: [
      ["length", "u32"],
      ["cmd", "u32"],
    ],
    lengthCounts: "body",
  };

  const { client, socket } = await reads(t, format, "02000000 07000000 6869", [[7, "6869"]]);
  client.send(7, unhex("6869"));
  assert.deepEqual(socket.sent, [compact("02000000 07000000 6869")]);
});

/** The cipher, which a game would take from a library. */
function rc4(key: string) {
  const box = Array.from({ length: 256 }, (_, n) => n);
  const swap = (a, b) => ([box[a], box[b]] = [box[b], box[a]]);
  for (let i = 0, j = 0; i < 256; i++) swap(i, (j = (j + box[i] + key.charCodeAt(i % key.length)) & 255));
  let [i, j] = [0, 0];
  return (bytes: Uint8Array) =>
    bytes.map((byte) => {
      swap((i = (i + 1) & 255), (j = (j + box[i]) & 255));
      return byte ^ box[(box[i] + box[j]) & 255];
    });
}

test("RC4 over the whole stream", async (t) => {
  const format = () => ({
    incoming: rc4("secret"),
    outgoing: rc4("secret"),
    split: (r) => r.readUnsignedInt(),
    decode: (r) => ({ cmd: ((r.position = 4), r.readUnsignedShort()), body: r }),
    encode: ({ cmd, body }) =>
      new Writer()
        .writeInt(2 + body.length)
        .writeShort(cmd)
        .writeBytes(body),
  });

  const twice = hex(rc4("secret")(unhex("00000004 0007 6869".repeat(2))));
  assert.equal(twice.slice(0, 16), "ed36d21882a3becf");
  const { client, socket } = await reads(t, format, twice, [
    [7, "6869"],
    [7, "6869"],
  ]);
  client.send(7, unhex("6869"));
  client.send(7, unhex("6869"));
  assert.deepEqual(socket.sent, ["ed36d21882a3becf", twice.slice(16)]);
});

test("a keep-alive shorter than the header", async (t) => {
  const format = () => ({
    split(r) {
      const high = r.readUnsignedByte();
      return high === 1 ? 0 : high * 256 + r.readUnsignedByte();
    },
    decode: (r) => (r.length === 1 ? undefined : { cmd: r.readBytes(3)[2], body: r }),
    encode: ({ cmd, body }) =>
      new Writer()
        .writeShort(1 + body.length)
        .writeByte(cmd)
        .writeBytes(body),
  });

  const { client, socket } = await reads(t, format, "0001 07 01 0001 09", [
    [7, ""],
    [9, ""],
  ]);
  client.send(7, unhex(""));
  assert.deepEqual(socket.sent, ["000107"]);
});

test("JSON text and binary on one socket", async (t) => {
  const format = () => ({
    decode(frame) {
      if (typeof frame !== "string") return { cmd: frame.readUnsignedByte(), body: frame };
      const { type, ...body } = JSON.parse(frame);
      return { cmd: type, body };
    },
    encode: ({ cmd, body }) =>
      typeof cmd === "string" ? JSON.stringify({ type: cmd, ...body }) : Uint8Array.of(cmd, ...body),
  });

  const { client, socket } = await openClient(t, { format });
  const seen = record(client, ["start", 1], (body, cmd) => [cmd, cmd === 1 ? body.readByte() : body]);
  socket.receiveText('{"type":"start"}');
  socket.receive(unhex("01 2a"));
  assert.deepEqual(seen, [
    ["start", {}],
    [1, 42],
  ]);
  client.send("start");
  client.send(1, (w) => w.writeByte(42));
  assert.deepEqual(socket.sent, ['{"type":"start"}', "012a"]);
});

test("a bare word as the heartbeat, among JSON", async (t) => {
  const format = () => ({
    text: true,
    decode(text) {
      const body = text === "pong" ? { type: "pong" } : JSON.parse(text);
      return { cmd: body.type, body };
    },
    encode: ({ cmd, body }) => (cmd === "ping" ? "ping" : JSON.stringify({ type: cmd, ...body })),
  });
  const heartbeat = { cmd: "ping", reply: "pong" };

  const { client, socket, clock, warnings } = await timedClient(t, { format, heartbeat });
  const seen = record(client, ["moved"]);
  client.send("move", { x: 1 });
  clock.advance(2030);
  socket.receiveText("pong");
  socket.receiveText('{"type":"moved"}');
  assert.deepEqual(socket.sent, ['{"type":"move","x":1}', "ping"]);
  assert.deepEqual([seen, client.stats.roundTrip, warnings], [[["moved", { type: "moved" }]], 30, []]);
});

/** Checks that a text message gives these packets, and that the first of them is sent as `sent`. */
async function speaks(t, format, text, packets, sent = text) {
  const { client, socket } = await openClient(t, { format });
  const seen = record(client, [packets[0][0]]);
  socket.receiveText(text);
  client.send(...packets[0]);
  assert.deepEqual([seen, socket.sent], [packets, [sent]]);
}

test("several in an array", async (t) => {
  const format = () => ({
    text: true,
    decode: (text) => JSON.parse(text).map(({ cmd, ...body }) => ({ cmd, body })),
    encode: ({ cmd, body }) => JSON.stringify([{ cmd, ...body }]),
  });

  await speaks(
    t,
    format,
    '[{"cmd":"Hi"},{"cmd":"Hi"}]',
    [
      ["Hi", {}],
      ["Hi", {}],
    ],
    '[{"cmd":"Hi"}]',
  );
});

test("a nested key", async (t) => {
  const format = () => ({
    text: true,
    decode(text) {
      const { head, ...body } = JSON.parse(text);
      return { cmd: head.cmd, body };
    },
    encode: ({ cmd, body }) => JSON.stringify({ head: { cmd }, ...body }),
  });

  await speaks(t, format, '{"head":{"cmd":1}}', [[1, {}]]);
});

test("the key as the command", async (t) => {
  const format = () => ({
    text: true,
    decode: (text) => Object.entries(JSON.parse(text)).map(([cmd, body]) => ({ cmd, body })),
    encode: ({ cmd, body }) => JSON.stringify({ [cmd]: body }),
  });

  await speaks(t, format, '{"Hello":{"Name":"ada"}}', [["Hello", { Name: "ada" }]]);
});

test("Nakama: ids are strings, and pushes have none", async (t) => {
  const format = () => ({
    text: true,
    numbered: true,
    decode(text) {
      const { cid = 0, ...envelope } = JSON.parse(text);
      const [cmd, body] = Object.entries(envelope)[0] ?? [];
      return { cmd, seq: Number(cid), error: envelope.error, body };
    },
    encode: ({ cmd, seq, body = {} }) => JSON.stringify({ cid: seq?.toString(), [cmd]: body }),
  });

  const { client, socket, warnings } = await openClient(t, { format });
  const seen = record(client, ["match_data"]);
  const replies = Promise.allSettled([
    client.request("ping"),
    client.request("match_join"),
    client.request("match_leave"),
  ]);
  assert.equal(socket.sent[0], '{"cid":"1","ping":{}}');
  socket.receiveText('{"cid":"3"}');
  socket.receiveText('{"match_data":{"op_code":"1"}}');
  socket.receiveText('{"cid":"2","error":{"code":4,"message":"Match not found"}}');
  socket.receiveText('{"cid":"1", "pong":{}}');
  const [pong, refused, left] = await replies;
  assert.deepEqual([pong.value, refused.reason.serverCode, left.status], [{}, 4, "fulfilled"]);
  assert.deepEqual([seen, warnings], [[["match_data", { op_code: "1" }]], []]);
});

test("Phoenix v2", async (t) => {
  const format = () => ({
    text: true,
    numbered: true,
    decode(text) {
      const [, ref, topic, event, payload] = JSON.parse(text);
      if (event !== "phx_reply") return { cmd: `${topic} ${event}`, body: payload };
      return { seq: Number(ref), error: payload.status !== "ok" && payload.response, body: payload.response };
    },
    encode: ({ cmd, seq, body = {} }) => JSON.stringify([null, seq?.toString(), ...cmd.split(" "), body]),
  });

  await speaks(t, format, '[null,null,"room:a","moved",{"x":1}]', [["room:a moved", { x: 1 }]]);
  const { client, socket } = await openClient(t, { format });
  const [joined, refused] = [client.request("room:a phx_join"), client.request("room:b phx_join")];
  assert.equal(socket.sent[0], '[null,"1","room:a","phx_join",{}]');
  socket.receiveText('[null,"1","room:a","phx_reply",{"status":"ok","response":{"seat":2}}]');
  socket.receiveText('[null,"2","room:b","phx_reply",{"status":"error","response":{"reason":"full"}}]');
  assert.deepEqual(await joined, { seat: 2 });
  await assert.rejects(refused, { code: "REQUEST_FAILED", reply: { reason: "full" } });
});

test("SignalR, each ended by 1e", async (t) => {
  const format = () => ({
    text: true,
    split: "\x1e",
    numbered: true,
    decode(text) {
      const { type, target, invocationId, error, result, arguments: args } = JSON.parse(text);
      if (type === 3) return { seq: Number(invocationId), error, body: result };
      return type === 6 ? undefined : { cmd: target ?? type ?? "handshake", error, body: args };
    },
    encode: ({ cmd, seq, body }) =>
      JSON.stringify(
        cmd === "handshake" ? body : { type: 1, invocationId: seq?.toString(), target: cmd, arguments: body },
      ),
  });

  const { client, socket, warnings } = await openClient(t, { format });
  const shaken = client.request("handshake", { protocol: "json", version: 1 }, { reply: "handshake" });
  socket.receiveText('{}\x1e{"type":6}\x1e');
  await shaken;
  const sums = Array.from({ length: 9 }, () => client.request("Add", [1, 2]).catch(({ code }) => code));
  const seen = record(client, ["Moved"]);
  socket.receiveText('{"type":1,"target":"Moved","arguments":[1]}\x1e{"type":3,"invocationId":"9","result":3}\x1e');
  assert.deepEqual([await sums[8], seen, warnings], [3, [["Moved", [1]]], []]);
  assert.equal(socket.sent[0], '{"protocol":"json","version":1}\x1e');
  assert.equal(socket.sent[9], '{"type":1,"invocationId":"9","target":"Add","arguments":[1,2]}\x1e');
});

test("other separators, with spaces kept", async (t) => {
  const format = () => ({
    text: true,
    decode(text) {
      const [, cmd, ...body] = text.split("|");
      return { cmd, body };
    },
    encode: ({ cmd, body }) => ["", cmd, ...body].join("|"),
  });

  await speaks(t, format, "|c|ada|hello  there", [["c", ["ada", "hello  there"]]]);
});
