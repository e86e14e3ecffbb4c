import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import test from "node:test";
import { Client, message, Reader, Receiver, TickwireError, Writer } from "tickwire";
import { settle, until } from "../support/clock.ts";
import { closedClient, openClient, record } from "../support/fake-socket.ts";
import { hex, pieces, unhex } from "../support/packets.ts";
import { startGateway } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { causes, timedClient } from "../support/timed-client.ts";

/** A frame is a packet as JSON, or an array of them. */
const json =
  (more = {}) =>
  () => ({ text: true, decode: JSON.parse, encode: JSON.stringify, ...more });

/** `[u16 length][u8 cmd][body]`, where the length is of all that follows it. */
const binary =
  (more = {}) =>
  () => ({
    split: (r) => r.readUnsignedShort(),
    decode: (r) => ({ cmd: r.readBytes(3)[2], body: r }),
    encode: ({ cmd, body = new Uint8Array() }) =>
      new Writer()
        .writeShort(1 + body.length)
        .writeByte(cmd)
        .writeBytes(body),
    ...more,
  });

/** A cipher that garbles all that follows if it misses a byte, or sees one twice. */
const rollingXor =
  (key = 0) =>
  (bytes) =>
    bytes.map((byte) => byte ^ (++key % 251));
const ciphered = () => binary({ incoming: rollingXor(), outgoing: rollingXor() })();

const deliver = (socket, ...packets) => socket.receiveText(JSON.stringify(packets));
const throwing = (thrown) => () => {
  throw thrown;
};

test("handlers, receivers and observers get the body as it is, and encode gets what was sent", async (t) => {
  const [body, encoded, seen] = [new Map(), [], []];
  const codec = { decode: (cmd) => ({ cmd, body }), encode: (packet) => String(encoded.push(packet)) };
  const { client, socket, warnings } = await openClient(t, { format: () => codec });
  const receiver = new Receiver("world").handle("b", (got) => seen.push(got));
  client.addReceiver(receiver).handle("a", (got) => seen.push(got));
  client.observe("a", (got) => seen.push(got));
  for (const cmd of ["a", "b"]) socket.receiveText(cmd);
  client.removeReceiver(receiver);
  socket.receiveText("b");
  assert.deepEqual([seen.map((got) => got === body), warnings], [[true, true, true], ["UNKNOWN_COMMAND"]]);
  client.send("c", body);
  assert.deepEqual([encoded[0].cmd, encoded[0].seq, encoded[0].body === body], ["c", undefined, true]);
});

test("each function that gets a Reader finds it where decode left it", async (t) => {
  for (const bodyOf of [(r) => r, (r) => new Reader(r.readBytes())]) {
    const decode = (r) => ({ cmd: r.readBytes(3)[2], body: bodyOf(r) });
    const { client, socket, errors } = await openClient(t, { format: binary({ decode }) });
    const seen = record(client, [1], (r) => r.readByte());
    client.observe(1, (r) => seen.push(r.readByte()));
    socket.receive(unhex("0002 01 2a"));
    assert.deepEqual([seen, errors], [[42, 42], []]);
  }
});

test("typed messages and body functions reach encode as bytes, in the codec's encoding", async (t) => {
  const Moved = message("Moved", 5, { x: "i16", name: "string" });
  for (const bodyOf of [(r) => r, (r) => r.readBytes()]) {
    const decode = (r) => ({ cmd: r.readBytes(3)[2], body: bodyOf(r) });
    const format = binary({ endian: "little", strings: "dotnet", split: undefined, decode });
    const { client, socket } = await openClient(t, { format });
    const reply = client.request(Moved, { x: 1, name: "a" }, { reply: Moved });
    client.send(5, (w) => w.writeShort(1).writeUTF("a"));
    assert.deepEqual(socket.sent, ["00050501000161", "00050501000161"]);
    socket.receive(unhex(socket.sent[0]));
    assert.deepEqual(await reply, { x: 1, name: "a" });
  }
});

test("a frame is a Reader, or a string if it came as text or the codec says text", async (t) => {
  const decode = (frame) => ({ cmd: 1, body: frame instanceof Reader ? [hex(frame.readBytes())] : frame });
  for (const [text, expected] of [
    [false, ["hé", ["68c3a9"], "", [""]]],
    [true, ["hé", "hé", "", ""]],
  ]) {
    const { client, socket } = await openClient(t, { format: json({ text, decode }) });
    const seen = record(client, [1], (body) => body);
    for (const frame of ["hé", ""]) {
      socket.receiveText(frame);
      socket.receive(Buffer.from(frame));
    }
    assert.deepEqual(seen, expected);
  }
});

test("a string leaves as a text message, and a Writer or bytes as a binary one, in order", async (t) => {
  const frames = ["hi", new Writer().writeByte(1), Uint8Array.of(2).buffer, "ho"];
  const format = binary({ encode: ({ cmd }) => frames[cmd] });
  const { client, socket } = await openClient(t, { format, flush: "manual" });
  for (const cmd of [0, 3, 1, 2, 0]) client.send(cmd);
  client.flush();
  assert.deepEqual(socket.sent, ["hi", "ho", "0102", "hi"]);
});

test("a text message stands apart from a binary frame that is half there", async (t) => {
  const decode = (frame) => (typeof frame === "string" ? { cmd: frame } : binary()().decode(frame));
  const { client, socket } = await openClient(t, { format: binary({ decode }) });
  const seen = record(client, [7, "hi"], (_, cmd) => cmd);
  socket.receive(unhex("0002 07"));
  socket.receiveText("hi");
  socket.receive(unhex("00"));
  assert.deepEqual(seen, ["hi", 7]);
});

test("a codec can drop a frame, or make several packets of one", async (t) => {
  const decode = (text) => JSON.parse(text) ?? undefined;
  const { client, socket, warnings } = await openClient(t, { format: json({ decode }), dispatch: "manual" });
  const seen = record(client, [1], (body) => body);
  socket.receiveText("null");
  deliver(socket);
  deliver(socket, { cmd: 1, body: "a" }, { cmd: 1, body: "b" });
  assert.deepEqual([client.pump({ maxPackets: 1 }), seen], [1, ["a"]]);
  deliver(socket, { cmd: 1, body: "c" });
  assert.deepEqual([client.pump(), seen, warnings, client.stats.received.packets], [2, ["a", "b", "c"], [], 3]);
});

test("a delimiter is added and removed, and a frame that holds it is refused", async (t) => {
  const format = json({ split: "\r\n", decode: (body) => ({ cmd: 1, body }), encode: ({ body }) => body });
  const { client, socket } = await openClient(t, { format });
  const seen = record(client, [1], (body) => body);
  for (const piece of pieces(Buffer.from("世界\r\n\r\na\rb\r\n"), 1)) socket.receive(piece);
  socket.receiveText("one\r\ntwo");
  assert.deepEqual(seen, ["世界", "", "a\rb", "one", "two"]);
  assert.throws(() => client.send(1, "a\r\nb"), { code: "BAD_ARGUMENT" });
  client.send(1, "a");
  assert.deepEqual(socket.sent, ["a\r\n"]);
});

test("without split a message is a frame, so a batch leaves one by one", async (t) => {
  const { client, socket } = await openClient(t, { format: binary({ split: undefined }), flush: "manual" });
  client.send(1);
  client.send(2);
  client.flush();
  assert.deepEqual(socket.sent, ["000101", "000102"]);
});

test("a frame in many pieces is measured once, and deciphered and decoded once", async (t) => {
  const work = { splits: 0, deciphered: 0, decoded: 0 };
  const format = binary({
    split: (r) => (work.splits++, r.readUnsignedShort()),
    incoming: (bytes) => ((work.deciphered += bytes.length), bytes),
    decode: (r) => ((work.decoded += r.length), { cmd: 1 }),
  });
  const { client, socket } = await openClient(t, { format });
  const seen = record(client, [1]);
  for (const piece of pieces(Buffer.concat([unhex("4e20"), Buffer.alloc(20_000)]), 1)) socket.receive(piece);
  assert.deepEqual([seen.length, work], [1, { splits: 2, deciphered: 20_002, decoded: 20_002 }]);
});

test("maxPacket bounds a frame, however it is split", async (t) => {
  const waitForever = (r) => r.readBytes(r.length + 1);
  for (const [split, fits, tooLarge] of [
    [(r) => r.readUnsignedShort(), "0002 0000", "0003"],
    [waitForever, "", "00000000"],
    ["\n", "61616161 0a", "6161616161"],
    [undefined, "00000000", "0000000000"],
  ]) {
    const format = binary({ split, maxPacket: 4, decode: () => ({ cmd: 1 }) });
    const { client, socket, closes } = await openClient(t, { format });
    const seen = record(client, [1]);
    assert.throws(() => client.send(1, new Uint8Array(2)), { code: "PACKET_TOO_LARGE" });
    assert.equal(client.send(1, new Uint8Array(1)), true);
    socket.receive(unhex(fits));
    assert.deepEqual([seen.length, closes], [fits ? 1 : 0, []]);
    socket.receive(unhex(tooLarge));
    assert.deepEqual(causes(closes), ["PACKET_TOO_LARGE"]);
  }
});

test("a declared size beyond 32 bits is too large, and is not wrapped", async (t) => {
  const { socket, closes } = await openClient(t, { format: binary({ split: () => 2 ** 32 + 3 }) });
  socket.receive(unhex("0001 07"));
  assert.deepEqual(causes(closes), ["PACKET_TOO_LARGE"]);
});

test("a throw ends the connection for good, as the cause of CODEC_FAILED", async (t) => {
  for (const hook of ["split", "decode", "incoming", "outgoing"]) {
    for (const thrown of [new RangeError("bad"), "a string"]) {
      const { client, socket, closes } = await openClient(t, {
        format: binary({ [hook]: throwing(thrown) }),
        reconnect: true,
      });
      if (hook === "outgoing") client.send(1);
      else socket.receive(unhex("0001 07"));
      await settle();
      assert.deepEqual([causes(closes), socket.closes.length], [["CODEC_FAILED"], 1], hook);
      assert.equal(closes[0].error.cause, thrown);
    }
  }
});

test("the packets ahead of a throw are delivered, and KICKED is a kick", async (t) => {
  const kick = new TickwireError("KICKED", "cheating");
  const decode = (text) => (text === "kick" ? throwing(kick)() : { cmd: 1, body: text });
  const { client, socket, closes } = await openClient(t, { format: json({ split: "\n", decode }), reconnect: true });
  const seen = record(client, [1], (body) => body);
  socket.receiveText("before\nkick\nafter\n");
  assert.deepEqual([seen, causes(closes), closes[0].error.cause], [["before"], ["KICKED"], kick]);
  assert.deepEqual([closes[0].reason, closes[0].error.message], ["cheating", "cheating"]);
});

test("a split that skips past the end waits, as one that reads does", async (t) => {
  const split = (r) => ((r.position = 2), r.readUnsignedShort());
  const decode = (r) => ({ cmd: 1, body: r.length });
  const { client, socket, closes } = await openClient(t, { format: () => ({ split, decode, encode: () => "" }) });
  const seen = record(client, [1], (body) => body);
  for (const byte of [0xca, 0xfe, 0, 1, 7]) socket.receive(Uint8Array.of(byte));
  assert.deepEqual([seen, closes], [[5], []]);
});

test("a bad packet in an array costs none that came before", async (t) => {
  const { client, socket, closes } = await openClient(t, { format: json({ decode: JSON.parse }), dispatch: "manual" });
  client.tap(() => {});
  const seen = record(client, [1], (body) => body);
  for (const frame of [{ cmd: 1, body: "a" }, [{ cmd: 1 }, { cmd: 1.5 }]]) socket.receiveText(JSON.stringify(frame));
  client.pump();
  assert.deepEqual([seen, causes(closes)], [["a"], ["CODEC_FAILED"]]);
});

test("an error that is no JSON still rejects its request as the server's", async (t) => {
  const error = Uint8Array.of(7);
  const { client, socket } = await openClient(t, { format: json({ decode: () => ({ cmd: 1, error }) }) });
  const reply = client.request(1);
  socket.receiveText("no");
  await assert.rejects(reply, { code: "REQUEST_FAILED", cause: error });
});

test("an error without a message is shown as JSON", async (t) => {
  const decode = () => ({ cmd: 1, error: { reason: "full" } });
  const { client, socket } = await openClient(t, { format: json({ decode }) });
  const reply = client.request(1);
  socket.receiveText("no");
  await assert.rejects(reply, { code: "REQUEST_FAILED", message: 'request 1: {"reason":"full"}' });
});

test("a send whose session's codec cannot be made is CODEC_FAILED", async (t) => {
  const cause = new Error("no key");
  let made = 0;
  const { client, socket } = await openClient(t, { format: () => (made++ ? throwing(cause)() : json({})()) });
  socket.onclose({ code: 1006 });
  assert.throws(() => client.send(1), { code: "CODEC_FAILED", cause });
});

test("what a codec may not return is CODEC_FAILED too, and the error says what is amiss", async (t) => {
  for (const [hook, result, pattern] of [
    ["split", -1, /split/],
    ["split", 0, /split/],
    ["split", undefined, /split/],
    ["split", 1.5, /split/],
    ["decode", 7, /decode must return/],
    ["decode", Promise.resolve({ cmd: 1 }), /decode must return/],
    ["decode", { cmd: 1.5 }, /command/],
    ["decode", { seq: "1" }, /seq/],
    ["incoming", undefined, /incoming must return bytes/],
  ]) {
    const { socket, closes } = await openClient(t, { format: binary({ [hook]: () => result }) });
    socket.receive(unhex("0001 07"));
    assert.deepEqual(causes(closes), ["CODEC_FAILED"]);
    assert.match(closes[0].error.message, pattern);
  }
});

test("a throw from encode fails that send alone", async (t) => {
  const thrown = new Error("no such command");
  const encode = ({ cmd }) => (cmd === 1 ? throwing(thrown)() : cmd === 2 ? undefined : "ok");
  const { client, socket } = await openClient(t, { format: json({ encode, numbered: true }) });
  assert.throws(() => client.send(1), { code: "CODEC_FAILED", cmd: 1, cause: thrown });
  assert.throws(() => client.send(2), { code: "CODEC_FAILED", message: /encode must return/ });
  await assert.rejects(client.request(1), { code: "CODEC_FAILED", cause: thrown });
  client.send(3);
  assert.deepEqual([client.state, socket.sent], ["open", ["ok"]]);
});

test("what is no codec is BAD_OPTION from the constructor", () => {
  for (const format of [
    json()(),
    () => undefined,
    json({ decode: undefined }),
    json({ split: "" }),
    json({ split: 4 }),
  ]) {
    assert.throws(() => new Client({ url: "ws://127.0.0.1:0", format }), { code: "BAD_OPTION" });
  }
});

test("numbered requests are matched by seq in any order, and error rejects one", async (t) => {
  const { client, socket, warnings } = await openClient(t, { format: json({ numbered: true }) });
  const replies = Promise.allSettled([client.request("a"), client.request("a"), client.request("a")]);
  const pushes = record(client, ["a"], (body) => body);
  assert.deepEqual(
    socket.sent,
    [1, 2, 3].map((seq) => `{"cmd":"a","seq":${seq}}`),
  );
  const error = { code: 7, message: "no funds" };
  deliver(
    socket,
    { cmd: "a", body: "push" },
    { seq: 3, body: 3 },
    { seq: 2, error, body: { short: 1 } },
    { seq: 1, body: 1 },
  );
  const [first, { reason }, third] = await replies;
  assert.deepEqual([first.value, third.value, pushes, warnings], [1, 3, ["push"], []]);
  assert.deepEqual(
    [reason.code, reason.serverCode, reason.cause, reason.reply],
    ["REQUEST_FAILED", 7, error, { short: 1 }],
  );
  assert.match(reason.message, /no funds/);
});

test("a request with reply, or on a codec that does not number, has no seq and is matched by command", async (t) => {
  for (const [numbered, options, cmd] of [
    [true, { reply: "b" }, "b"],
    [false, {}, "a"],
  ]) {
    const { client, socket } = await openClient(t, { format: json({ numbered }) });
    const replies = Promise.all([client.request("a", 1, options), client.request("a", 2, options)]);
    assert.deepEqual(socket.sent, ['{"cmd":"a","body":1}', '{"cmd":"a","body":2}']);
    deliver(socket, { cmd, body: "first" }, { cmd, body: "second" });
    assert.deepEqual(await replies, ["first", "second"]);
  }
});

test("a late numbered reply answers no other request", async (t) => {
  const { client, socket, clock, warnings } = await timedClient(t, { format: json({ numbered: true }) });
  const late = client.request("a");
  clock.advance(10_000);
  await assert.rejects(late, { code: "REQUEST_TIMEOUT" });
  const next = client.request("a");
  deliver(socket, { seq: 1, body: "late" }, { seq: 2, body: "own" });
  assert.deepEqual([await next, warnings], ["own", []]);
});

test("heartbeats and the goodbye are encoded as they leave, and silence ends the connection", async (t) => {
  const options = {
    format: json(),
    heartbeat: { cmd: "ping", body: { n: 1 }, reply: "pong" },
    goodbye: { cmd: "bye" },
  };
  const { client, socket, sockets, clock, closes, warnings } = await timedClient(t, options);
  clock.advance(2010);
  deliver(socket, { cmd: "pong" });
  assert.deepEqual([socket.sent, client.stats.roundTrip, warnings], [['{"cmd":"ping","body":{"n":1}}'], 10, []]);
  clock.advance(6000);
  assert.deepEqual(causes(closes), ["HEARTBEAT_TIMEOUT"]);
  const connected = client.connect();
  sockets[1].open();
  await connected;
  client.close();
  assert.deepEqual(sockets[1].sent, ['{"cmd":"bye"}']);
});

test("marks drop packets ahead of the cipher, which sees one frame at a time in the order of the wire", async (t) => {
  const [seen, encipher] = [[], rollingXor()];
  const format = binary({ outgoing: (bytes) => (seen.push(hex(bytes)), encipher(bytes)) });
  const { client, socket, clock } = await timedClient(t, { format, flush: "manual", heartbeat: { cmd: 9 } });
  client.send(1, undefined, { latest: "move" });
  client.send(2, undefined, { ttl: 100 });
  client.send(3);
  client.send(4, undefined, { latest: "move" });
  clock.advance(2000);
  client.flush();
  assert.deepEqual(seen, ["000109", "000104", "000103"]);
  assert.equal(hex(rollingXor()(unhex(socket.sent.join("")))), seen.join(""));
});

test("the tap sees the frame without its cipher, and the body as the game has it", async (t) => {
  const format = () => json({ incoming: rollingXor(), outgoing: rollingXor() })();
  const { client, socket } = await openClient(t, { format });
  const seen = [];
  client.addReceiver(new Receiver("world").handle("moved", () => {}));
  client.tap(({ direction, cmd, body, value, receiver }) =>
    seen.push([direction, cmd, `${Buffer.from(body)}`, value, receiver]),
  );
  const frame = '{"cmd":"moved","body":{"x":1}}';
  client.send("moved", { x: 1 });
  socket.receive(unhex(socket.sent[0]));
  assert.deepEqual(seen, [
    ["out", "moved", frame, { x: 1 }, undefined],
    ["in", "moved", frame, { x: 1 }, "world"],
  ]);
});

test("held packets keep their bodies, also past the end of their session, and count towards maxInbox", async (t) => {
  const { client, socket, retry, closes } = await timedClient(t, { format: json(), reconnect: true, maxInbox: 10_000 });
  const seen = record(client, [1], (body) => body);
  const release = client.hold();
  deliver(socket, { cmd: 1, body: "old" });
  socket.end(1006);
  const fresh = await Promise.resolve().then(() => (release(), retry()));
  fresh.open();
  deliver(fresh, { cmd: 1, body: "new" });
  assert.deepEqual(seen, ["old", "new"]);
  const releaseAgain = client.hold();
  for (let i = 0; i < 11; i++) deliver(fresh, { cmd: 1, body: "x".repeat(1000) });
  releaseAgain();
  assert.deepEqual(causes(closes), ["INBOX_FULL"]);
});

test("each session has a fresh codec and an empty stream, and its link is the one that onConnect gets", async (t) => {
  const [made, loggedIn] = [[], []];
  const format = (link) => (made.push(link), ciphered());
  const onConnect = (link) => loggedIn.push(link);
  const { client, socket, retry } = await timedClient(t, { format, onConnect, reconnect: true });
  const seen = record(client, [7], (_, cmd) => cmd);
  client.send(7);
  socket.receive(rollingXor()(unhex("0005 07")));
  socket.end(1006);
  client.send(7);
  const fresh = retry();
  fresh.open();
  await settle();
  fresh.receive(unhex(fresh.sent[0]));
  assert.deepEqual([fresh.sent, seen], [socket.sent, [7]]);
  assert.deepEqual(
    [made.length, made[0] === loggedIn[0], made[1] === loggedIn[1], made[0] === made[1]],
    [2, true, true, false],
  );
});

test("decode can answer through its link at once, with no pump or flush, and start the heartbeat", async (t) => {
  const format = (link) =>
    json({
      decode(text) {
        link.send("pong", text);
        link.setHeartbeat({ cmd: "beat", interval: 100 });
      },
    })();
  const { socket, clock } = await timedClient(t, { format, dispatch: "manual", flush: "manual" });
  socket.receiveText("ping");
  clock.advance(100);
  assert.deepEqual(socket.sent, ['{"cmd":"pong","body":"ping"}', '{"cmd":"beat"}']);
});

test("a codec may be an instance, and may close or destroy its client", async (t) => {
  for (const ending of ["close", "destroy"]) {
    class Ending {
      #decoded = 0;
      split = "\n";
      encode = JSON.stringify;
      decode() {
        if (++this.#decoded === 1) rig.client[ending]();
        return { cmd: 1 };
      }
    }
    const rig = await openClient(t, { format: () => new Ending() });
    const seen = record(rig.client, [1]);
    rig.socket.receiveText("a\nb\n");
    await settle();
    assert.deepEqual([seen, rig.client.state, rig.socket.closes.length], [[], "closed", 1]);
  }
});

test("a format that throws for a later session fails that attempt, and the client lives", async (t) => {
  const thrown = new Error("no key");
  let isBroken = false;
  const { client, sockets } = closedClient(t, { format: () => (isBroken ? throwing(thrown) : json())() });
  const connect = () => [client.connect(), sockets.at(-1).open()][0];
  await connect();
  isBroken = true;
  client.close();
  await assert.rejects(connect(), { cause: thrown });
  isBroken = false;
  await connect();
  assert.equal(client.state, "open");
});

test("with resume, one codec and its cipher carry on across cuts of the link to the gateway", async (t) => {
  const server = createServer((socket) => socket.on("error", () => {}).pipe(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const gateway = await startGateway(`127.0.0.1:${server.address().port}`);
  const proxy = await startProxy(gateway.wsUrl);
  let codecs = 0;
  const format = () => (codecs++, ciphered());
  const client = new Client({ url: proxy.url, format, resume: true, reconnect: { minDelay: 5, maxDelay: 20 } });
  t.after(async () => {
    client.destroy();
    await Promise.all([proxy.stop(), gateway.stop("SIGKILL")]);
    server.close();
  });
  const seen = record(client, [1], (r) => r.readInt());
  await client.connect();
  const sent = [];
  for (let cuts = 1; cuts <= 5; cuts++) {
    for (let i = 0; i < 200; i++) {
      client.send(1, (w) => w.writeInt(sent.push(sent.length) - 1).writeBytes(new Uint8Array(i)));
      if (i % 50 === 0) await settle();
      if (i === 120) proxy.cut();
    }
    await until(() => client.stats.reconnects === cuts);
  }
  await until(() => seen.length >= sent.length);
  assert.deepEqual([seen, codecs], [sent, 1]);
});

test("a header's varint and 64-bit fields cross both ways, as BigInts beyond the safe integers", async (t) => {
  const header = [
    ["length", "varint"],
    ["cmd", "varint"],
    ["uid", "u64"],
    ["time", "i64", -1],
  ];
  for (const [endian, values, wire] of [
    ["big", { uid: 2n ** 64n - 1n, time: -(2n ** 63n) }, "12 ac02 ffffffffffffffff 8000000000000000"],
    ["big", { uid: 2 ** 53 - 1, time: -1 }, "12 ac02 001fffffffffffff ffffffffffffffff"],
    ["little", { uid: 76561198000000001n, time: 2 }, "12 ac02 014c5e0201001001 0200000000000000"],
  ]) {
    const { client, socket } = await openClient(t, { format: { endian, header, lengthCounts: "rest" } });
    const seen = record(client, [300], (r) => r.header);
    client.send(300, undefined, { header: values });
    for (const piece of pieces(unhex(wire), 1)) socket.receive(piece);
    assert.deepEqual([socket.sent, seen], [[hex(unhex(wire))], [values]]);
    for (const misfit of [{ uid: -1 }, { uid: -1n }, { uid: 2n ** 64n }, { time: 2n ** 63n }, { uid: 2 ** 53 }]) {
      assert.throws(() => client.send(300, undefined, { header: misfit }), { code: "OUT_OF_RANGE" });
    }
  }
});

test("a varint length that counts itself grows by being counted", async (t) => {
  const { client, socket } = await openClient(t, {
    format: { header: [["length", "varint"]], lengthCounts: "packet" },
  });
  const seen = record(client, [0], (r) => r.length);
  for (const size of [126, 127]) client.send(0, new Uint8Array(size));
  socket.receive(...socket.sent.map(unhex));
  assert.deepEqual(
    [socket.sent.map((wire) => wire.slice(0, 4)), seen],
    [
      ["7f00", "8101"],
      [126, 127],
    ],
  );
});

test("an impossible length of the new types ends the connection at its header", async (t) => {
  for (const [type, lengthAdjust, wire, code] of [
    ["varint", 0, "ffffffffff", "BAD_LENGTH"],
    ["varint", 0, "ffffffff0f", "PACKET_TOO_LARGE"],
    ["u64", 0, "0000000100000000", "PACKET_TOO_LARGE"],
    ["i64", 0, "ffffffffffffffff", "BAD_LENGTH"],
    ["u8", -2, "01", "BAD_LENGTH"],
  ]) {
    const { socket, closes } = await openClient(t, {
      format: { header: [["length", type]], lengthCounts: "body", lengthAdjust },
    });
    socket.receive(unhex(wire));
    assert.deepEqual(causes(closes), [code], wire);
  }
});
