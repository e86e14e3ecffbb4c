// The manual's line for each package manager, with empty caches.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { cp, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { describe, test } from "node:test";
import manifest from "../../package.json" with { type: "json" };
import { pathWith } from "./support/managers.ts";
import { ENTRY_POINTS, newProject, pack, ROOT, run, temporaryFolder } from "./support/project.ts";

const [tarball, manual] = await Promise.all([pack(), readFile(join(ROOT, "docs/install.md"), "utf8")]);

const GAME = `
  import { Client, init } from "tickwire";
  import { protocol } from "tickwire/protocol";
  import { Lobby } from "tickwire/rooms";
  import { defineRoom, Server } from "tickwire/server";
  import * as slim from "tickwire/slim";

  await Promise.all([init(), slim.init()]);
  const Echo = protocol("echo", { toRoom: { shout: { text: "string" } }, replies: { shout: { text: "string" } } });
  const echo = defineRoom(Echo, {
    create: () => ({}),
    setup: (room) => void room.handle("shout", (player, { text }) => ({ text: text.toUpperCase() })),
  });
  const { port } = await new Server({ rooms: [echo], store: false }).listen(0, "127.0.0.1");
  const url = "ws://127.0.0.1:" + port;
  const room = await new Lobby(Echo, { url }).match();
  console.log(new Client({ url }).state, (await room.request("shout", { text: "joined" })).text);
  process.exit();`;

/** A project, and a way to run commands in it as a new user of `manager`. */
async function userOf(manager: Parameters<typeof pathWith>[0]) {
  const [game, home] = [await newProject(), temporaryFolder()];
  const env = {
    // What an `npm test` around this would pass down.
    ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (/^npm_/i.test(name) ? [[name, undefined]] : []))),
    ...{ HOME: home, XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, XDG_STATE_HOME: home },
    PATH: await pathWith(manager),
    // None of them has a reason to ask a registry.
    ...{ npm_config_offline: "true", pnpm_config_offline: "true", pnpm_config_update_notifier: "false" },
    ...{ YARN_ENABLE_NETWORK: "false", YARN_ENABLE_TELEMETRY: "false" },
    DO_NOT_TRACK: "1",
  };
  return {
    game,
    type: (line: string, path = "") =>
      run(
        game,
        line.split(" ").map((word) => word.replace("PATH", path)),
        env,
      ),
  };
}

describe("the tarball's client, server and command work", { concurrency: 2 }, () => {
  for (const { manager, row, node = "node", exec, leaves } of [
    { manager: "yarn", row: "Yarn", node: "yarn node", exec: "yarn run", leaves: ".pnp.cjs" },
    { manager: "npm", row: "npm", exec: "npm exec --no --", leaves: "package-lock.json" },
    { manager: "pnpm", row: "pnpm", exec: "pnpm exec", leaves: "pnpm-lock.yaml" },
    { manager: "yarn1", row: "Yarn", exec: "yarn --silent run", leaves: "node_modules/.yarn-integrity" },
    { manager: "bun", row: "Bun", exec: "bun run", leaves: "bun.lock" },
  ] as const) {
    test(`with ${manager}`, async () => {
      const { game, type } = await userOf(manager);
      const [, line] = new RegExp(`^\\| ${row} \\| \`(.+)\` \\|$`, "m").exec(manual);
      await type(line.replace(`/path/to/${basename(tarball)}`, "PATH"), tarball);
      assert.ok(existsSync(join(game, leaves)));

      await writeFile(join(game, "game.js"), GAME);
      assert.match(await type(`${node} game.js`), /^closed JOINED$/m);
      // This help comes from the addon.
      assert.match(await type(`${exec} tickwire serve --help`), /--listen/);
    });
  }
});

test("a checkout that was installed without being built says what to do", async () => {
  const [{ game, type }, checkout] = [await userOf("npm"), temporaryFolder()];
  const remedy = "if-dist-is-missing-install-the-tarball";
  for (const path of ["package.json", "bin", remedy])
    await cp(join(ROOT, path), join(checkout, path), { recursive: true });
  await type("npm install PATH", checkout);

  await writeFile(
    join(game, "load.cjs"),
    `(async () => {
      for (const entry of ${JSON.stringify([...ENTRY_POINTS, `${manifest.name}/react`])}) {
        try { require(entry); } catch (error) { console.log(error.message.split("\\n")[0]); }
        await import(entry).catch((error) => console.log(error.message.split("\\n")[0]));
      }
    })();`,
  );
  const complaints = (await type("node load.cjs")).split("\n");
  assert.equal(complaints.length, 2 * (ENTRY_POINTS.length + 1));
  for (const complaint of complaints) assert.ok(complaint.includes(remedy), complaint);

  await assert.rejects(type("PATH src/full.js --bundle", join(ROOT, "node_modules/.bin/esbuild")), /Run scripts\/pack/);
  await assert.rejects(type("node_modules/.bin/tickwire --version"), /is not built\. Run scripts\/pack/);
});
