import assert from "node:assert/strict";
import { cp, readdir, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { after, test } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { startRelay, startServer } from "../support/process.ts";
import { pathWith } from "./support/managers.ts";
import { sampleOf } from "./support/manual.ts";
import { CACHE, newGame, newProject, pack, playInNode, ROOT, run, temporaryFolder } from "./support/project.ts";
import { publishWorkingTree } from "./support/repository.ts";
import { openRoom } from "./support/room.ts";

// The Rust tests share the dependencies that the checkout has compiled. To Cargo, a crate from git is another crate.
const SHARED_BUILD = { CARGO_BUILD_BUILD_DIR: join(ROOT, "target"), CARGO_TARGET_DIR: join(CACHE, "rust") };

const [repository, relay, packed] = await Promise.all([publishWorkingTree(), startRelay(), pack().then(newGame)]);
after(() => relay.stop());
const room = await openRoom(relay.wsUrl);

test("the manual's npm install from a git URL builds the whole package, with its addon", async () => {
  // npm builds in a new clone each time, so only Cargo's intermediate files can be kept. They stay apart from the
  // checkout's, since Cargo would take the clone's crates for the same ones.
  const buildDir = join(CACHE, "npm");
  // Optimising the addon would take minutes, and is not what this is about.
  const quick = { CARGO_PROFILE_RELEASE_OPT_LEVEL: "0", CARGO_PROFILE_RELEASE_LTO: "off" };
  const npm = { PATH: await pathWith("npm"), npm_config_prefer_offline: "true", npm_config_audit: "false" };
  const game = await newProject();
  const command = sampleOf("install.md", "From a git URL").trim().replace("file:///path/to/tickwire", repository);
  await run(game, command.split(" "), { CARGO_BUILD_BUILD_DIR: buildDir, ...quick, ...npm });
  assert.equal(await playInNode(game, "full", room), "FULL AT 42");
  assert.equal(await playInNode(game, "slim", room), "SLIM");

  const files = async (project: string) => (await readdir(join(project, "node_modules"), { recursive: true })).sort();
  assert.deepEqual(await files(game), await files(packed));
  const serve = `const { testServer } = await import("tickwire/testing"); await (await testServer({ rooms: [] })).close();`;
  await run(game, ["node", "--input-type=module", "--eval", serve]);
});

test("a Rust game depends on the crate by its git URL", async (t) => {
  const game = temporaryFolder();
  await cp(join(import.meta.dirname, "rust-game"), game, { recursive: true });
  // It pins the version of wasm-bindgen that the installed tool reads.
  await cp(join(ROOT, "Cargo.lock"), join(game, "Cargo.lock"));
  await run(game, ["cargo", "add", "tickwire", "--git", repository]);
  await run(game, ["cargo", "build", "--target", "wasm32-unknown-unknown"], SHARED_BUILD);
  const wasm = join(SHARED_BUILD.CARGO_TARGET_DIR, "wasm32-unknown-unknown/debug/rust_game.wasm");
  await run(game, ["wasm-bindgen", "--target", "web", "--out-dir", "www", wasm]);
  await writeFile(join(game, "www/index.html"), "<!doctype html>");

  const [site, browser] = await Promise.all([startRelay(["--www", join(game, "www")]), launchBrowser()]);
  t.after(() => Promise.all([browser.close(), site.stop()]));
  const page = await browser.newPage();
  await page.goto(site.url);
  const played = await page.evaluate(async (room) => {
    const game = await import("/rust_game.js");
    await game.default();
    return { exports: Object.keys(game), answer: await game.play(room) };
  }, room);
  // None of the npm package's bindings leak into the game.
  assert.deepEqual(played, { exports: ["default", "initSync", "play"], answer: "RUST" });
});

test("cargo install from a git URL gives the server", async (t) => {
  const root = temporaryFolder();
  const install = ["cargo", "install", "--locked", "--git", repository, "tickwire-server"];
  await run(root, [...install, "--root", root, "--debug"], SHARED_BUILD);
  assert.deepEqual(await readdir(join(root, "bin")), ["tickwire-server"]);

  const server = await startServer(relative(join(ROOT, "target/release"), join(root, "bin/tickwire-server")), [
    "serve",
  ]);
  t.after(() => server.stop());
  assert.equal(await playInNode(packed, "slim", await openRoom(server.wsUrl)), "SLIM");
});
