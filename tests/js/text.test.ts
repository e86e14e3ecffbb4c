import assert from "node:assert/strict";
import { test } from "node:test";
import { openClient, record } from "../support/fake-socket.ts";
import { pieces, unhex } from "../support/packets.ts";

async function openText(t, options = {}) {
  const rig = await openClient(t, { format: { type: "text", frames: "text", ...options } });
  return { ...rig, seen: record(rig.client, ["POS", "BYE", 100], (words, cmd) => [cmd, ...words]) };
}

test("a message is a packet, routed by its first word", async (t) => {
  const { client, socket, warnings } = await openClient(t, { format: "text" });
  client.send("POS", ["id", 1, -2.5, 3n, true]);
  client.send("BYE");
  assert.deepEqual(
    socket.sent.map((sent) => unhex(sent).toString()),
    ["POS id 1 -2.5 3 true", "BYE"],
  );

  const seen = record(client, ["POS", "Aa", 100]);
  for (const text of ["POS id 1 2 3", " POS\t世\u00a0界  1\r\n", "", "100", "pos 1", "BB"]) socket.receiveText(text);
  assert.deepEqual(seen, [
    ["POS", ["id", "1", "2", "3"]],
    ["POS", ["世\u00a0界", "1"]],
    [100, []],
  ]);
  assert.deepEqual(warnings, ["UNKNOWN_COMMAND", "UNKNOWN_COMMAND"]);
});

test("without a delimiter, any end of a line ends a packet", async (t) => {
  const { client, socket, seen } = await openText(t);
  for (const end of ["\n", "\r", "\r\n", "\0"]) {
    socket.receiveText(`POS a${end}POS b${end}`);
    assert.deepEqual(seen.splice(0).flat(), ["POS", "a", "POS", "b"]);
    assert.throws(() => client.send("POS", Buffer.from(`a${end}BYE`)), { code: "BAD_ARGUMENT" });
  }
});

for (const delimiter of ["\n", "\r\n", "\0", "<EOF>", "§"]) {
  test(`lines that end in ${JSON.stringify(delimiter)} arrive however they are cut`, async (t) => {
    const { client, socket, seen, warnings } = await openText(t, { delimiter });
    client.send("POS", ["a", 1]);
    assert.deepEqual(socket.sent, [`POS a 1${delimiter}`]);
    const stream = Buffer.from(["\ufeffPOS 😀 <EO", "", "BYE\r", "100 x ", ""].join(delimiter));
    for (let size = 1; size <= stream.length; size++) {
      for (const piece of pieces(stream, size)) socket.receive(piece);
      assert.deepEqual(seen.splice(0), [["POS", "😀", "<EO"], ["BYE"], [100, "x"]]);
    }
    assert.deepEqual(warnings, []);
  });
}

test("a word that holds a separator, or is no word, is refused", async (t) => {
  const { client, socket } = await openText(t, { delimiter: "||" });
  for (const word of ["a b", "a\nBYE", "a\tb", "a||b", "a|", "", undefined, null, NaN, {}, ["a"]]) {
    assert.throws(() => client.send("POS", [word]), { code: "BAD_ARGUMENT" }, String(word));
  }
  for (const cmd of ["", "A B", "A||"]) assert.throws(() => client.send(cmd), { code: "BAD_ARGUMENT" });
  assert.throws(() => client.send("POS", "a b"), { code: "BAD_ARGUMENT" });
  assert.deepEqual(socket.sent, []);
});

test("maxPacket bounds an unfinished line", async (t) => {
  const { socket, seen, closes } = await openText(t, { delimiter: "\r\n", maxPacket: 8 });
  for (const text of ["POS 1234\r", "\nPOS 1234", "56"]) socket.receive(Buffer.from(text));
  assert.deepEqual([seen, closes[0].error.code], [[["POS", "1234"]], "PACKET_TOO_LARGE"]);
});

test("a reply is its words, and says which command it was", async (t) => {
  const { client, socket } = await openText(t);
  const pending = client.request("LOGIN", ["ada"], { reply: ["OK", 404] });
  socket.receiveText("404 no such");
  const reply = await pending;
  assert.deepEqual([reply.cmd, ...reply], ["404", "no", "such"]);
});

test("the end of a line or of a text message ends a packet, with or without a delimiter", async (t) => {
  for (const delimiter of [undefined, "\n"]) {
    for (const end of ["\n", "\r\n"]) {
      const { socket, seen, warnings } = await openText(t, { delimiter });
      socket.receiveText(`POS a 1${end}POS b 2`);
      socket.receiveText("POS c 3");
      assert.deepEqual([seen.map((words) => words.join(" ")), warnings], [["POS a 1", "POS b 2", "POS c 3"], []]);
    }
  }
});

test("the end of a binary message ends a packet only without a delimiter", async (t) => {
  for (const [delimiter, expected] of [
    [undefined, ["POS a 1", "POS b", "100"]],
    ["\n", ["POS a 1", "POS b100"]],
  ]) {
    const { socket, seen } = await openText(t, { delimiter });
    for (const text of ["POS a 1\nPOS b", "100\n"]) socket.receive(Buffer.from(text));
    assert.deepEqual(
      seen.map((words) => words.join(" ")),
      expected,
    );
  }
});
