import assert from "node:assert/strict";
import { test } from "node:test";
import { closedClient, openClient, record } from "../support/fake-socket.ts";
import { hex, packet, unhex } from "../support/packets.ts";

function rollingXor(key: number) {
  return ({ body }) => {
    for (let i = 0; i < body.length; i++) body[i] ^= key++ & 0xff;
  };
}
const cipher = () => ({ incoming: rollingXor(1), outgoing: rollingXor(1) });
const bodyHex = (r) => hex(r.readBytes());

test("a rolling cipher sees each packet once, in order: unknown, held and observed ones too", async (t) => {
  const { client, socket, warnings } = await openClient(t, { transform: cipher });
  const seen = record(client, [1], bodyHex);
  client.observe(1, (r) => seen.push(bodyHex(r)));
  const release = client.hold();
  socket.receive(packet(1, [1, 2]), packet(9, [3]), packet(1, [4]).subarray(0, 3));
  socket.receive(packet(1, [4]).subarray(3));
  release();
  assert.deepEqual([seen, warnings], [["0000", "0000", "00", "00"], ["UNKNOWN_COMMAND"]]);

  const body = new Uint8Array(2);
  client.send(1, body);
  client.send(1, body);
  assert.deepEqual([socket.sent, hex(body)], [["000600010102", "000600010304"], "0000"]);
});

test("each connection has a new transform, and a withdrawn request never meets it", async (t) => {
  const { client, sockets } = closedClient(t, { transform: cipher });
  for (const attempt of [0, 1]) {
    client.connect();
    const controller = new AbortController();
    const withdrawn = client.request(2, new Uint8Array(3), { signal: controller.signal });
    client.send(1, new Uint8Array(1));
    controller.abort();
    await assert.rejects(withdrawn, { code: "ABORTED" });
    sockets[attempt].open();
    assert.deepEqual(sockets[attempt].sent, ["0005000101"]);
    client.close();
  }
});

test("a handler's send is transformed before the next packet's handler changes the key", async (t) => {
  let key = 0;
  const outgoing = ({ body }) => ({ body: body.map((byte) => byte ^ key) });
  const { client, socket } = await openClient(t, { transform: () => ({ outgoing }) });
  client.handle(1, () => client.send(1, new Uint8Array(1))).handle(2, () => (key = 0xff));
  socket.receive(packet(1), packet(2), packet(1));
  assert.deepEqual(socket.sent, ["0005000100", "00050001ff"]);
});

test("routes and request numbers can lie inside the body, as Pomelo has them", async (t) => {
  const format = {
    header: [
      ["cmd", "u8"],
      ["length", "u24"],
    ],
    lengthCounts: "body",
  };
  const transform = () => ({
    outgoing({ cmd, header, body }) {
      if (typeof cmd !== "string") return;
      const start = header.id ? [0, header.id] : [2];
      return { cmd: 4, header: {}, body: Uint8Array.of(...start, cmd.length, ...Buffer.from(cmd), ...body) };
    },
    incoming({ cmd, body }) {
      if (cmd !== 4) return;
      if (body[0] === 4) return { header: { id: body[1] }, body: body.subarray(2) };
      return { cmd: Buffer.from(body.subarray(2, 2 + body[1])).toString(), body: body.subarray(2 + body[1]) };
    },
  });
  const { client, socket, warnings } = await openClient(t, { format, transform });
  const seen = record(client, ["on", 3], (r) => [r.cmd, bodyHex(r)]);
  const requests = ["a", "b"].map((route) => client.request(route, unhex("ff"), { seq: "id" }));
  client.send("c");
  client.send(3);
  assert.deepEqual(socket.sent, ["0400000500010161ff", "0400000500020162ff", "04000003020163", "03000000"]);
  socket.receive(unhex("04000005 06026f6e07  03000000  04000003 0402bb  04000003 0401aa"));
  const replies = await Promise.all(requests);
  assert.deepEqual(
    replies.map((r) => [r.header.id, bodyHex(r)]),
    [
      [1, "aa"],
      [2, "bb"],
    ],
  );
  assert.deepEqual(
    [seen, warnings],
    [
      [
        ["on", "07"],
        [3, ""],
      ],
      [],
    ],
  );
});

test("it sees and sets header fields, and the length follows the new body", async (t) => {
  const format = {
    header: [
      ["length", "u8"],
      ["zip", "u8", 5],
    ],
    lengthCounts: "body",
  };
  const double = ({ header, body }) => ({ header: { zip: header.zip + 1 }, body: Uint8Array.of(...body, ...body) });
  const { client, socket } = await openClient(t, { format, transform: () => ({ incoming: double, outgoing: double }) });
  const seen = record(client, [0], (r) => [r.header.zip, bodyHex(r)]);
  client.send(0, unhex("aa"));
  socket.receive(unhex("0100bb"));
  assert.deepEqual([socket.sent, seen], [["0206aaaa"], [[1, "bbbb"]]]);
});

test("a body too large before the transform throws, and leaves the cipher and the connection alone", async (t) => {
  let key = 0;
  const outgoing = () => ({ body: Uint8Array.of(key++) });
  const { client, socket } = await openClient(t, { transform: () => ({ outgoing }) });
  assert.throws(() => client.send(1, new Uint8Array(65_532)), { code: "PACKET_TOO_LARGE" });
  client.send(1, new Uint8Array(65_531));
  assert.deepEqual([socket.sent, client.state], [["0005000100"], "open"]);
});

test("a transform that throws or returns no packet ends the connection, after the packets before", async (t) => {
  const boom = new Error("boom");
  const faults = [
    () => assert.fail(boom),
    async () => ({}),
    () => new Uint8Array(1),
    () => ({ body: "a" }),
    () => null,
  ];
  for (const fault of faults) {
    const transform = () => ({ incoming: ({ cmd }) => (cmd === 2 ? fault() : undefined) });
    const { client, socket, closes } = await openClient(t, { transform });
    const seen = record(client, [1, 2], (r) => r.cmd);
    socket.receive(packet(1), packet(2), packet(1));
    assert.deepEqual([seen, closes.map(({ error }) => error.code)], [[1], ["TRANSFORM_FAILED"]]);
    assert.ok(fault === faults[0] ? closes[0].error.cause === boom : closes[0].error.cause.code === "BAD_ARGUMENT");
  }
});

test("connect rejects if the transform cannot be made", async (t) => {
  const { client, sockets } = closedClient(t, { transform: () => ({ incomming: assert.fail }) });
  const connected = client.connect();
  sockets[0].open();
  await assert.rejects(connected, { code: "TRANSFORM_FAILED" });
});

test("a transform may send, close or destroy", async (t) => {
  for (const action of ["send", "close", "destroy"]) {
    const incoming = () => void (action === "send" ? rig.client.send(7) : rig.client[action]());
    const rig = await openClient(t, { transform: () => ({ incoming, outgoing: rollingXor(1) }) });
    const seen = record(rig.client, [1], bodyHex);
    rig.socket.receive(packet(1, [1]), packet(1, [2]));
    const expected =
      action === "send"
        ? [
            ["01", "02"],
            ["00040007", "00040007"],
          ]
        : [[], []];
    assert.deepEqual([seen, rig.socket.sent], expected, action);
  }
});

test("a packet whose transform reconnects does not reach the new connection", async (t) => {
  const incoming = () => {
    rig.client.close();
    rig.client.connect();
  };
  const rig = await openClient(t, { transform: () => ({ incoming }) });
  const seen = record(rig.client, [1]);
  rig.socket.receive(packet(1), packet(1));
  rig.sockets[1].open();
  assert.deepEqual([seen, rig.client.state], [[], "open"]);
});

test("a send from inside outgoing leaves after the packet at hand", async (t) => {
  const xor = rollingXor(1);
  const outgoing = (parts) => {
    if (parts.cmd === 1) rig.client.send(2, new Uint8Array(1));
    xor(parts);
  };
  const rig = await openClient(t, { transform: () => ({ outgoing }) });
  rig.client.send(1, new Uint8Array(1));
  assert.deepEqual(rig.socket.sent, ["0005000101", "0005000202"]);
});

test("a misspelt part does not let the plain body out", async (t) => {
  const outgoing = ({ body }) => ({ bytes: body.map((byte) => ~byte) });
  const { client, socket, closes } = await openClient(t, { transform: () => ({ outgoing }) });
  client.send(1, unhex("aa"));
  assert.deepEqual([socket.sent, closes[0]?.error.code], [[], "TRANSFORM_FAILED"]);
});

test("it can reroute JSON and text, whose handlers still get objects and words", async (t) => {
  const transform = () => ({ incoming: ({ cmd }) => ({ cmd: `on${cmd}` }) });
  for (const [format, text, payload] of [
    ["json", '{"pid":1}', { pid: 1 }],
    ["text", "1 a", ["a"]],
  ]) {
    const { client, socket } = await openClient(t, { format, transform });
    const seen = record(client, ["on1"]);
    socket.receiveText(text);
    assert.deepEqual(seen, [["on1", payload]]);
  }
});

test("a number that it gives a text packet as its command is routed", async (t) => {
  const { client, socket } = await openClient(t, {
    format: "text",
    transform: () => ({ incoming: () => ({ cmd: 7 }) }),
  });
  const seen = record(client, [7]);
  socket.receiveText("A b");
  assert.deepEqual(seen, [[7, ["b"]]]);
});
