// Runs the nginx configuration of docs/operations.md, with only its ports and paths changed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { get } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { WebSocket } from "ws";
import { freePort } from "../support/free-port.ts";
import { documentedFlags, documentedSite, startNginx } from "../support/nginx.ts";
import { startRelay } from "../support/process.ts";
import { eventually } from "./support/arena.ts";

const HOST = "game.example";

const [relay, port] = await Promise.all([
  startRelay(["--log", "warn", "--max-per-address", "1", ...documentedFlags]),
  freePort(),
]);
const folder = mkdtempSync(join(tmpdir(), "tickwire-nginx-"));
const certificate = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${HOST} -keyout privkey.pem -out fullchain.pem`;
execFileSync("openssl", certificate.split(" "), { cwd: folder, stdio: "pipe" });
const site = documentedSite({
  "listen 443": `listen 127.0.0.1:${port}`,
  "127.0.0.1:8084": relay.address,
  [`/etc/ssl/${HOST}`]: folder,
  "/var/log/nginx": folder,
});
const stopNginx = await startNginx(folder, site, port);
after(async () => {
  await Promise.all([stopNginx(), relay.stop()]);
  rmSync(folder, { recursive: true });
});

const tls = { ca: readFileSync(join(folder, "fullchain.pem")), servername: HOST, headers: { host: HOST } };

async function status(path: string) {
  const [response] = await once(get(`https://127.0.0.1:${port}${path}`, { ...tls, agent: false }), "response");
  return response.resume().statusCode;
}

const connect = (origin: string, headers = {}) =>
  new WebSocket(`wss://127.0.0.1:${port}/rooms/relay/a?ticket=secret`, {
    ...tls,
    origin,
    headers: { ...tls.headers, ...headers },
  });
const nextMessage = async (socket: WebSocket) => (await once(socket, "message"))[0].toString("hex");

test("health is public and metrics are not", async () => {
  assert.equal(await status("/healthz"), 200);
  assert.equal(await status("/metrics"), 404);
  assert.equal(await relay.metric("connections"), 0);
});

test("another site's page is refused", async () => {
  assert.equal((await once(connect("https://other.example"), "close"))[0], 4010);
});

test("a name that is not the site's is refused", async () => {
  assert.equal((await once(connect("https://other.example", { host: "other.example" }), "close"))[0], 4010);
});

test("a player cannot choose their address", async () => {
  // Were it believed, the limit of one player for this address would refuse the second.
  const players = [1, 2].map(() => connect(`https://${HOST}`, { "x-forwarded-for": "203.0.113.1" }));
  await Promise.all(players.map(nextMessage));
  for (const player of players) player.close();
  await eventually(async () => assert.equal(await relay.metric("rooms"), 0));
});

test("the site's own pages play over TLS, and hear of a shutdown", async () => {
  const first = connect(`https://${HOST}`);
  assert.equal(await nextMessage(first), "0008ff0000000001");
  const second = connect(`https://${HOST}`);
  await Promise.all([first, second].map(nextMessage));
  first.send(Buffer.from("000500072a", "hex"));
  assert.equal(await nextMessage(second), "00090007000000012a");

  const [[code]] = await Promise.all([once(second, "close"), relay.stop()]);
  assert.equal(code, 4013);
});

test("the access log has no query strings", async () => {
  const log = () => readFileSync(join(folder, "tickwire.log"), "utf8");
  await eventually(() => Promise.resolve(assert.match(log(), /"\/rooms\/relay\/a" 101/)));
  assert.doesNotMatch(log(), /secret/);
});
