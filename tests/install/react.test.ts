// The manual's component for a plain Client. cards.test.ts has `useRoom`.
import assert from "node:assert/strict";
import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { until } from "../support/clock.ts";
import { startRelay } from "../support/process.ts";
import { sampleOf } from "./support/manual.ts";
import { newGame, pack, ROOT } from "./support/project.ts";
import { startVite } from "./support/vite.ts";

const FILES = {
  "index.html":
    '<!doctype html><link rel="icon" href="data:,"><main></main><script type="module" src="/main.jsx"></script>',
  "main.jsx": `
    import { StrictMode } from "react";
    import { createRoot } from "react-dom/client";
    import { Chat } from "./Chat.jsx";
    createRoot(document.querySelector("main")).render(<StrictMode><Chat /></StrictMode>);`,
  "vite.config.js": 'import react from "@vitejs/plugin-react"; export default { plugins: [react()] };',
};

test("a tab has one seat and hears each line once, under StrictMode and after a hot reload", async (t) => {
  const [game, browser] = await Promise.all([pack().then(newGame), launchBrowser()]);
  t.after(() => browser.close());
  const packages = join(ROOT, "examples/cards/node_modules");
  for (const name of ["react", "react-dom", "@vitejs"])
    await symlink(join(packages, name), join(game, "node_modules", name));
  const sample = sampleOf("install.md", "React and hot reload");
  for (const [name, text] of Object.entries({ ...FILES, "Chat.jsx": sample })) await writeFile(join(game, name), text);

  const site = await startVite(t, game, join(packages, "vite/bin/vite.js"));
  const relay = await startRelay(["--allow-origin", site]);
  t.after(() => relay.stop());
  const chat = sample.replace("127.0.0.1:8084", relay.address);
  await writeFile(join(game, "Chat.jsx"), chat);

  const [ada, bob, sockets, errors] = [await browser.newPage(), await browser.newPage(), [], []];
  const welcomed = new Set();
  for (const page of [ada, bob]) {
    page.on("websocket", (socket) => {
      if (socket.url().includes("/rooms/")) sockets.push(socket.on("framereceived", () => welcomed.add(page)));
    });
    page.on("pageerror", (error) => errors.push(error));
    page.on("console", (message) => {
      // The sample has no use for the relay's welcome, nor for its news of who joined.
      const isFault = ["warning", "error"].includes(message.type()) && !/command 6528[01]$/.test(message.text());
      if (isFault) errors.push(message.text());
    });
    await page.goto(site);
  }
  await until(() => welcomed.size === 2);
  await ada.getByRole("button", { name: "Say hello" }).click();
  await bob.getByText("hello").and(bob.locator("pre")).waitFor();

  await writeFile(join(game, "Chat.jsx"), chat.replaceAll("hello", "again"));
  await bob.getByRole("button", { name: "Say again" }).waitFor();
  await ada.getByRole("button", { name: "Say again" }).click();
  await bob.getByText(": again").waitFor();
  assert.match(await bob.locator("pre").innerText(), /^(player \d+): hello\n\1: again$/);
  assert.deepEqual([sockets.length, await relay.metric("connections"), errors], [2, 2, []]);
});
