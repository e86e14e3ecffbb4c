// What frameworks and hosts do to a game's objects: proxies, classes and other realms.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { reactive, readonly, ref } from "@vue/reactivity";
import { Client, message, Receiver } from "tickwire";
import { Clock, Interpolator, Predictor } from "tickwire/netcode";
import { settle, virtualClock } from "../support/clock.ts";
import { closedClient, FakeSocket, openClient, record } from "../support/fake-socket.ts";
import { hex, packet } from "../support/packets.ts";
import { singly } from "../support/timed-client.ts";

const url = "ws://127.0.0.1:0";
const Move = message("Move", 7, { x: "u8" });
const wrappers = {
  "ref()": (value) => ref(value).value,
  "reactive()": (value) => reactive({ value }).value,
  "readonly()": (value) => readonly({ value }).value,
};

for (const [name, wrap] of Object.entries(wrappers)) {
  test(`a client, its receivers and its cursors work in Vue's ${name}`, async (t) => {
    const { client: bare, socket, warnings, errors } = await openClient(t);
    const [client, seen] = [wrap(bare), []];
    const world = wrap(new Receiver("world")).handle(wrap(Move), ({ x }) => seen.push(x));
    client.addReceiver(world).handle(1, (r) => seen.push(wrap(r).readByte()));
    client.send(1, wrap(client.writer()).writeByte(1), wrap({ ttl: 100 }));
    client.send(wrap(Move), wrap({ x: 2 }));
    const reply = world.request(2, wrap(Uint8Array.of(3)), wrap({ reply: [3] }));
    socket.receive(packet(1, [4]), packet(7, [5]), packet(3, [6]));
    seen.push((await reply).readByte());
    client.removeReceiver(world);
    assert.deepEqual(socket.sent, [packet(1, [1]), packet(7, [2]), packet(2, [3])].map(hex));
    assert.deepEqual([seen, client.state, client.receivers, warnings, errors], [[4, 5, 6], "open", [], [], []]);
  });

  test(`the netcode's objects work in Vue's ${name}`, () => {
    const fields = { x: "linear" } as const;
    const [remotes, clock] = [wrap(new Interpolator({ fields })), wrap(new Clock())];
    const me = wrap(new Predictor({ fields, state: { x: 0 }, step: ({ x }, { dx }) => ({ x: x + dx }) }));
    remotes.push(1, 0, wrap({ x: 5 }), 0);
    // An input is copied by structuredClone, which takes no Proxy.
    assert.throws(() => me.input(wrap({ dx: 1 })), { code: "BAD_ARGUMENT" });
    me.input({ ...wrap({ dx: 2 }) });
    clock.addSample({ sentAt: 0, serverTime: 105, receivedAt: 10 });
    assert.deepEqual([remotes.sample(1000).get(1), me.state, clock.offset], [{ x: 5 }, { x: 2 }, 100]);
  });

  test(`options and a JSON body may be in Vue's ${name}`, async (t) => {
    const options = wrap({ format: { type: "json", frames: "text" }, protocols: ["a"], reconnect: { attempts: 1 } });
    const { client, socket } = await openClient(t, options);
    client.send(1, wrap({ items: [{ id: 1 }] }));
    assert.deepEqual(socket.sent, ['{"pid":1,"items":[{"id":1}]}']);
  });
}

test("options may be a class instance, whose hooks get it as this", async (t) => {
  const clock = virtualClock(t);
  class Settings {
    calls = [];
    sockets = [];
    #login = 1;
    get reconnect() {
      return true;
    }
    url() {
      return (this.calls.push("url"), url);
    }
    socket() {
      return this.sockets[this.sockets.push(new FakeSocket()) - 1];
    }
    transform() {
      return { outgoing: ({ cmd }) => ({ cmd: cmd + this.#login }) };
    }
    onConnect(link) {
      link.send(this.#login);
    }
    shouldReconnect({ attempt }) {
      return (this.calls.push("shouldReconnect"), attempt < 2);
    }
  }
  const settings = new Settings();
  const client = new Client(settings);
  t.after(() => client.destroy());
  void client.connect();
  settings.sockets[0].open();
  settings.sockets[0].end(1006);
  clock.advance(500);
  settings.sockets[1].end(1006);
  assert.deepEqual(settings.calls, ["url", "shouldReconnect", "url", "shouldReconnect"]);
  assert.deepEqual([settings.sockets[0].sent, client.state], [singly(2), "closed"]);
});

test("every other kind of options may be a class instance, with getters and a state of its own", async (t) => {
  const instance = (members) => Object.assign(Object.create(members), { ownState: 1 });
  const clock = virtualClock(t);
  const { client, socket } = await openClient(t, {
    format: instance({ header: [["cmd", "u8"]] }),
    heartbeat: instance({ cmd: 9, interval: 100 }),
    goodbye: instance({ cmd: 8 }),
    flush: "manual",
  });
  class Marks {
    key = "move";
    get latest() {
      return this.key;
    }
  }
  client.send(1, undefined, new Marks());
  client.send(2, undefined, new Marks());
  const reply = client.request(3, undefined, instance({ reply: 4 }));
  client.flush();
  socket.receive(Uint8Array.of(4));
  assert.equal((await reply).cmd, 4);
  clock.advance(100);
  client.close();
  assert.deepEqual(socket.sent, ["02", "03", "09", "08"]);
});

test("a heartbeat's and a goodbye's body may be a method", async (t) => {
  class Signal {
    cmd = 9;
    #level = 3;
    body(writer) {
      writer.writeByte(this.#level);
    }
  }
  const clock = virtualClock(t);
  const { client, socket } = await openClient(t, { heartbeat: new Signal(), goodbye: new Signal() });
  clock.advance(2000);
  client.close();
  assert.deepEqual(socket.sent, ["0005000903", "0005000903"]);
});

test("bytes of another realm are sent and received", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  const seen = record(client, [1], (r) => hex(r.readBytes()));
  for (const kind of ["bytes", "bytes.buffer", "new DataView(bytes.buffer)"]) {
    const foreign = (...bytes) => runInNewContext(`const bytes = Uint8Array.of(${bytes.join()}); ${kind}`);
    client.send(1, foreign(1, 2));
    socket.onmessage({ data: foreign(0, 6, 0, 1, 3, 4) });
  }
  assert.deepEqual([socket.sent, seen, warnings], [Array(3).fill("000600010102"), Array(3).fill("0304"), []]);
});

test("options, bodies and promises of another realm count as our own", async (t) => {
  const options = runInNewContext(`({
    url: async () => "${url}", protocols: ["a"], format: { type: "json", frames: "text" },
    onConnect: async (link) => link.send(1, { items: [{ id: 1 }] }),
  })`);
  const { client, sockets } = closedClient(t, options);
  const connected = client.connect();
  await settle();
  sockets[0].open();
  await connected;
  for (const body of ["new Map([[1, 2]])", "Promise.resolve({})"]) {
    assert.throws(() => client.send(2, runInNewContext(body)), { code: "BAD_ARGUMENT" }, body);
  }
  assert.throws(() => new Client(runInNewContext(`({ url: "${url}", conectTimeout: 1 })`)), { code: "BAD_OPTION" });
  assert.deepEqual(sockets[0].sent, ['{"pid":1,"items":[{"id":1}]}']);
});

test("an async function of another realm is refused where none may be", async (t) => {
  const isAsync = runInNewContext("async (given) => { await 0; given.writeByte?.(1); return false; }");
  const plain = await openClient(t, { reconnect: true, shouldReconnect: isAsync });
  assert.throws(() => plain.client.send(1, isAsync), { code: "BAD_ARGUMENT" });
  plain.socket.end(1006);
  assert.equal(plain.errors[0]?.cause.code, "BAD_OPTION");

  const { client, socket, closes } = await openClient(t, { transform: () => ({ outgoing: isAsync }) });
  client.send(1);
  assert.deepEqual([socket.sent, closes[0]?.error.code], [[], "TRANSFORM_FAILED"]);
});

test("a view whose buffer is gone, as when an engine's memory has grown, is BAD_ARGUMENT", async (t) => {
  for (const flush of ["immediate", "manual"]) {
    const { client, socket } = await openClient(t, { flush });
    const view = new Uint8Array(4);
    view.buffer.transfer();
    client.send(1);
    assert.throws(() => client.send(2, view), { code: "BAD_ARGUMENT" });
    await assert.rejects(client.request(2, view), { code: "BAD_ARGUMENT" });
    client.flush();
    assert.deepEqual([client.state, socket.sent], ["open", singly(1)]);
  }
});

test("a console that throws, as some test setups have it, does not cost the client", async (t) => {
  for (const method of ["warn", "error"]) t.mock.method(console, method, () => assert.fail("the console was used"));
  const socket = new FakeSocket();
  const client = new Client({ url, socket: () => socket }).handle(1, () => assert.fail("boom"));
  t.after(() => client.destroy());
  const seen = record(client, [3], (r) => r.cmd);
  void client.connect();
  socket.open();
  socket.receive(packet(1), packet(2), packet(3));
  await settle();
  assert.deepEqual([client.state, seen], ["open", [3]]);
});
