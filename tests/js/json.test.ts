import assert from "node:assert/strict";
import { test } from "node:test";
import { message, Receiver } from "tickwire";
import { openClient, record } from "../support/fake-socket.ts";
import { pieces, unhex } from "../support/packets.ts";
import { causes } from "../support/timed-client.ts";

async function openJson(t, options = {}) {
  const rig = await openClient(t, { format: { type: "json", frames: "text", ...options } });
  return { ...rig, seen: record(rig.client, [1, -2, "a/é😀"], (object) => object) };
}

test("the key goes first, in a binary message by default", async (t) => {
  const { client, socket } = await openClient(t, { format: "json" });
  client.send(1, { uid: "a" });
  client.send(2);
  client.send('a"b', {});
  client.send(3, { pid: 3, inner: { pid: 4 } });
  assert.deepEqual(
    socket.sent.map((sent) => unhex(sent).toString()),
    ['{"pid":1,"uid":"a"}', '{"pid":2}', '{"pid":"a\\"b"}', '{"pid":3,"inner":{"pid":4}}'],
  );
});

test("key, frames and delimiter are options", async (t) => {
  const { client, socket, seen } = await openJson(t, { key: "type", delimiter: "\n" });
  client.send("say", { text: "a\nb" });
  assert.deepEqual(socket.sent, ['{"type":"say","text":"a\\nb"}\n']);
  socket.receiveText('{"pid":9,"type":1}\n');
  assert.deepEqual(seen, [{ pid: 9, type: 1 }]);
});

test("a body that is no object, or contradicts the command, is refused", async (t) => {
  const { client, socket } = await openJson(t);
  for (const body of [[1], "hi", 5, null, { pid: 2 }, { pid: 2n }]) {
    assert.throws(() => client.send(1, body), { code: "BAD_ARGUMENT" });
  }
  assert.deepEqual(socket.sent, []);
});

test("objects arrive as servers write them, however the stream is cut", async (t) => {
  const texts = [
    '{"pid":1,"name":"世界😀"}',
    '{"text":"}{\\"pid\\":9 \\\\","list":[{"pid":9},[]],"pid":-2}',
    '{\r\n\t"pid" : 1 ,\r\n\t"a" : { }\r\n}',
    '{"pid": 1.0, "x": 1e-7}',
    '{"p\\u0069d": "a\\/\\u00e9\\ud83d\\ude00"}',
    '{"pid":9,"pid":1}',
  ];
  const { socket, seen, warnings } = await openJson(t);
  for (const between of ["", "\n", "\r\n", "\0"]) {
    const stream = Buffer.from(`\ufeff${texts.join(between)}${between}`);
    for (let size = 1; size <= stream.length; size++) {
      for (const piece of pieces(stream, size)) socket.receive(piece);
      assert.deepEqual(
        seen.splice(0),
        texts.map((text) => JSON.parse(text)),
      );
    }
  }
  assert.deepEqual(warnings, []);
});

for (const stray of [
  "Hello!",
  'Say "hi',
  "[INFO] ready",
  "[1,2]",
  "[]",
  '{"other":1}',
  '{"pid":null}',
  '{"pid":1,}',
  "{'pid': 1}",
  "[2024-01-01 12:00] it's up",
]) {
  test(`a stray ${stray} is a warning, and the next object arrives`, async (t) => {
    const { socket, seen, warnings } = await openJson(t);
    socket.receiveText(stray);
    socket.receiveText('{"pid":1}');
    assert.deepEqual([seen, new Set(warnings)], [[{ pid: 1 }], new Set(["BAD_MESSAGE"])]);
  });
}

test("a broken line does not swallow the lines after it", async (t) => {
  const { socket, seen, warnings } = await openJson(t, { delimiter: "\n" });
  // What a server makes of the name a"b when it builds JSON by hand.
  socket.receiveText('{"pid":1,"name":"a"b"}\n');
  socket.receiveText('{"pid":1}\n');
  assert.deepEqual([seen, warnings], [[{ pid: 1 }], ["BAD_MESSAGE"]]);
});

test("an object that is not UTF-8 is a warning", async (t) => {
  const { socket, seen, warnings } = await openJson(t);
  socket.receive(Buffer.from('{"pid":1,"name":"é"}{"pid":1}', "latin1"));
  assert.deepEqual([seen, warnings], [[{ pid: 1 }], ["BAD_MESSAGE"]]);
});

test("maxPacket bounds each object, finished or not, but not a message of many", async (t) => {
  for (const large of [`{"pid":1,"a":"${"x".repeat(20)}`, `{"pid":1,"a":"${"x".repeat(20)}"}`]) {
    const { client, socket, seen, closes } = await openJson(t, { maxPacket: 20 });
    assert.throws(() => client.send(1, { a: "x".repeat(10) }), { code: "PACKET_TOO_LARGE" });
    socket.receiveText('{"pid":1}'.repeat(5) + large);
    assert.deepEqual([seen.length, closes[0].error.code], [5, "PACKET_TOO_LARGE"]);
  }
});

test("a non-zero retCode rejects a request with that code", async (t) => {
  const { client, socket, seen } = await openJson(t);
  const [failed, passed] = [client.request(1), client.request(1)];
  socket.receiveText('{"pid":1,"retCode":-7,"why":"no"}{"pid":1,"retCode":0}');
  await assert.rejects(failed, { code: "REQUEST_FAILED", serverCode: -7, reply: { pid: 1, retCode: -7, why: "no" } });
  assert.deepEqual([await passed, seen], [{ pid: 1, retCode: 0 }, []]);
});

test("seq numbers a member, and errorKey names another", async (t) => {
  const { client, socket } = await openJson(t, { errorKey: "err" });
  const [first, second] = [client.request(1, { a: 1 }, { seq: "id" }), client.request(1, {}, { seq: "id" })];
  assert.deepEqual(socket.sent, ['{"pid":1,"id":1,"a":1}', '{"pid":1,"id":2}']);
  socket.receiveText('{"pid":5,"id":2,"retCode":1}{"pid":5,"id":1,"err":"banned"}');
  assert.equal((await second).id, 2);
  await assert.rejects(first, { code: "REQUEST_FAILED", message: /banned/ });
});

test("an unclosed bracket in a stray line does not swallow the objects after it", async (t) => {
  const { socket, seen, warnings } = await openJson(t);
  socket.receiveText("\x1b[32mWelcome\x1b[0m\n");
  socket.receiveText('{"pid":1}');
  assert.deepEqual([seen, new Set(warnings)], [[{ pid: 1 }], new Set(["BAD_MESSAGE"])]);
});

test("with a delimiter, a broken line is skipped with all that it nests, and the next is read", async (t) => {
  for (const line of ['{"pid":1,"a":"cut', '{"pid":1,"a":[', "Welcome :-{", '{"pid":1,"a":"b"c","d":{"pid":1}}']) {
    const { socket, seen, warnings } = await openJson(t, { delimiter: "\n" });
    socket.receiveText(`${line}\n{"pid":-2}\n`);
    assert.deepEqual([seen, warnings], [[{ pid: -2 }], ["BAD_MESSAGE"]], line);
  }
});

test("with a delimiter, what an indented object nests is no packet", async (t) => {
  const { socket, seen } = await openJson(t, { delimiter: "\n" });
  socket.receiveText('{\n  "pid": 1,\n  "from": { "pid": -2 }\n}\n');
  assert.deepEqual(
    seen.filter(({ pid }) => pid === -2),
    [],
  );
});

test("without a delimiter, an object that is cut off anywhere ends the connection, and no later one is routed", async (t) => {
  const whole = '{"pid":1,"say":"a \\"b\\"","list":[1,{"x":true}]}';
  const next = '{"pid":-2,"from":{"pid":1},"all":[{"pid":1}]}';
  const cuts = Array.from(whole.slice(1), (_, i) => whole.slice(0, i + 1));
  for (const broken of [...cuts, "Welcome :-{", '{"pid":1,"a":"cut\n', '{"pid":1,"a":"b"c","d":{"pid":1}}']) {
    const { socket, seen, closes } = await openJson(t);
    for (const text of ['{"pid":1}', broken, next, next]) socket.receiveText(text);
    assert.deepEqual([seen, causes(closes)], [[{ pid: 1 }], ["BAD_MESSAGE"]], broken);
  }
});

test("an integer beyond the safe range arrives as a BigInt, wherever it stands", async (t) => {
  const { client, socket, seen } = await openJson(t);
  const edges = "[9007199254740991,9007199254740992,-9007199254740991,-9007199254740993,1e21,0.12345678901234567]";
  socket.receiveText(`{"pid":1,"uid":76561198000000001,"in":{"all":${edges}},"text":"\\"76561198000000001"}`);
  const all = [2 ** 53 - 1, 2n ** 53n, 1 - 2 ** 53, -(2n ** 53n) - 1n, 1e21, Number("0.12345678901234567")];
  assert.deepEqual(seen, [{ pid: 1, uid: 76561198000000001n, in: { all }, text: '"76561198000000001' }]);

  const [passed, failed] = [client.request(2), client.request(2)];
  socket.receiveText('{"pid":2,"uid":18446744073709551615}{"pid":2,"retCode":1,"uid":18446744073709551615}');
  await assert.rejects(failed, { reply: { pid: 2, retCode: 1, uid: 2n ** 64n - 1n } });
  assert.equal((await passed).uid, 2n ** 64n - 1n);
});

test("a BigInt is sent as an integer", async (t) => {
  const { client, socket } = await openJson(t);
  client.send(1, { uid: 76561198000000001n, all: [-1n, { n: 2n ** 70n }], text: "5n" });
  assert.deepEqual(socket.sent, [
    '{"pid":1,"uid":76561198000000001,"all":[-1,{"n":1180591620717411303424}],"text":"5n"}',
  ]);
});

test("what JSON would turn into {} is refused, as the body or inside it", async (t) => {
  const { client, socket } = await openJson(t);
  const hollow = [new Map([[1, 2]]), new Set([1]), new Blob(["a"]), Promise.resolve({}), /a/, new Error("a")];
  hollow.push(Object.assign(new Map([[1, 2]]), { name: "a subclass's field" }));
  for (const value of hollow) {
    for (const body of [value, { value }, { all: [value] }]) {
      assert.throws(() => client.send(1, body), { code: "BAD_ARGUMENT" }, String(value));
      await assert.rejects(client.request(1, body), { code: "BAD_ARGUMENT" });
    }
  }
  assert.deepEqual(socket.sent, []);
});

test("a class instance, a Date and toJSON are sent as JSON.stringify has them", async (t) => {
  const { client, socket } = await openJson(t);
  class Item {
    id = 1;
  }
  const bag = Object.assign(new Map([[1, 2]]), { toJSON: () => [[1, 2]] });
  client.send(1, new Item());
  client.send(1, { at: new Date(0), bag, none: undefined, bare: Object.create(null) });
  assert.deepEqual(socket.sent, [
    '{"pid":1,"id":1}',
    '{"pid":1,"at":"1970-01-01T00:00:00.000Z","bag":[[1,2]],"bare":{}}',
  ]);
});

for (const type of ["json", "text"]) {
  test(`a message with no fields works on a ${type} client`, async (t) => {
    const { client, socket } = await openClient(t, { format: { type, frames: "text" } });
    client.send(message("Ping", 1, {}), {});
    assert.deepEqual(socket.sent, [type === "json" ? '{"pid":1}' : "1"]);
  });

  test(`a message with binary fields is refused wherever a ${type} client could misread it`, async (t) => {
    const Hp = message("Hp", 1, { hp: "u8" });
    const { client, socket } = await openClient(t, { format: type });
    const added = new Receiver();
    client.addReceiver(added);
    for (const call of [
      () => client.handle(Hp, assert.fail),
      () => client.observe(Hp, assert.fail),
      () => added.handle(Hp, assert.fail),
      () => client.addReceiver(new Receiver().handle(Hp, assert.fail)),
      () => client.send(Hp, { hp: 5 }),
      () => client.request(Hp, { hp: 5 }),
      () => client.request(1, undefined, { reply: Hp }),
      () => client.setHeartbeat({ cmd: Hp, body: { hp: 5 } }),
    ]) {
      await assert.rejects(async () => await call(), { code: "BAD_ARGUMENT", message: /Hp/ }, String(call));
    }
    assert.deepEqual([socket.sent, client.receivers], [[], [added]]);
  });
}

test("a message with its own encode and decode works on a JSON client", async (t) => {
  const Hp = message("Hp", 3, {
    encode: (hp) => Buffer.from(JSON.stringify({ hp })),
    decode: (bytes) => JSON.parse(Buffer.from(bytes).toString()).hp,
  });
  const { client, socket } = await openJson(t);
  const reply = client.request(Hp, 4, { reply: Hp });
  socket.receiveText('{"pid":3,"hp":5}');
  assert.deepEqual([socket.sent, await reply], [['{"pid":3,"hp":4}'], 5]);
});
