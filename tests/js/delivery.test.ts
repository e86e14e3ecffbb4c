// Readers may lie in the socket's own buffer, or in a copy of joined batches. A game must not be able to tell.
import assert from "node:assert/strict";
import { test } from "node:test";
import { settle } from "../support/clock.ts";
import { closedClient } from "../support/fake-socket.ts";
import { hex, unhex } from "../support/packets.ts";
import { seeded } from "../support/seeded.ts";

const COUNT = 120;
const header = [
  ["length", "u16"],
  ["cmd", "u8"],
  ["tag", "u8"],
];

/** Each format, how a server writes a packet in it, and how the game reads that back as `tag body`. */
const formats = {
  binary: {
    format: { header, lengthCounts: "body" },
    write: (cmd, tag, body) => Buffer.concat([Uint8Array.of(body.length >> 8, body.length, cmd, tag), body]),
    read: (r) => `${r.header.tag} ${hex(r.readBytes())}`,
  },
  json: {
    format: "json",
    write: (pid, tag, body) => Buffer.from(JSON.stringify({ pid, tag, body: hex(body) })),
    read: ({ tag, body }) => `${tag} ${body}`,
  },
  text: {
    format: { type: "text", delimiter: "\n" },
    write: (cmd, tag, body) => Buffer.from(`${cmd} ${tag} ${hex(body)}\n`),
    read: ([tag, body = ""]) => `${tag} ${body}`,
  },
};

async function play(t, seed, { format, write, read }) {
  const { random, pick } = seeded(seed);
  const [resume, dispatch] = [pick(false, true), pick("immediate", "manual")];
  const transform = pick(undefined, undefined, () => ({ incoming() {} }));
  const { client, sockets, warnings, errors } = closedClient(t, { format, resume, dispatch, transform });
  void client.connect();
  const [socket] = sockets;
  socket.open();
  if (resume) socket.receive(unhex("0000ea60 0000ea60 aa 00000000 06"));

  const bodies = Array.from({ length: COUNT }, (_, tag) => Buffer.alloc(pick(0, 1, 9, random(9) ? 70 : 20_000), tag));
  let rest = Buffer.concat(bodies.map((body, tag) => write(1 + random(3), tag, body)));
  function receive() {
    const part = rest.subarray(0, pick(1, 7, 60, 400, 50_000));
    rest = rest.subarray(part.length);
    // With resume, a piece of a message or its end.
    const trailer = Uint8Array.of(0, 0, 0, 0, rest.length ? pick(0, 0, 7) : 0);
    if (part.length) socket.receive(part, ...(resume ? [trailer] : []));
  }

  const [kept, undos] = [[], []];
  const actions = [
    receive,
    () => undos.push(client.hold()),
    () => undos.push(client.tap(() => {})),
    () => undos.push(client.observe(1 + random(3), read)),
    () => undos.splice(0).forEach((undo) => undo()),
    () => client.pump({ maxPackets: random(9) }),
    () => client.send(1),
  ];
  for (const cmd of [1, 2, 3]) {
    client.handle(cmd, (payload) => void (kept.push(payload), random(4) || pick(...actions)()));
  }
  while (rest.length) {
    pick(receive, receive, pick(...actions))();
    if (random(20) === 0) await settle();
  }
  for (let i = 0; i < COUNT && kept.length < COUNT; i++) {
    undos.splice(0).forEach((undo) => undo());
    client.pump();
  }
  const expected = bodies.map((body, tag) => `${tag} ${hex(body)}`);
  assert.deepEqual([kept.map(read), warnings, errors], [expected, [], []], `seed ${seed}`);
  client.destroy();
}

for (const [name, format] of Object.entries(formats)) {
  test(`${name}: kept packets are whole and in order, whatever handlers do and however the stream is cut`, async (t) => {
    for (let seed = 1; seed <= 100; seed++) await play(t, seed, format);
  });
}
