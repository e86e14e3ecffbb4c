// The demo's flow: connect, log in, and swap the login receiver for the world's.
// A lost socket is resumed, and the player logs in again only when that fails.
import { Client, init, type Receiver } from "tickwire";
import { simulate } from "tickwire/devtools";
import { Clock } from "tickwire/netcode";
import { explain, explainOutage } from "./explain.ts";
import { startGame } from "./game.ts";
import { Login, problemWith } from "./login.ts";
import { NetworkPanel } from "./network-panel.ts";
import * as page from "./page.ts";
import { offerInvite, showCountdown, showResult, showScores } from "./scoreboard.ts";
import { World } from "./world.ts";

/** How often the countdown and the sliders are written, in milliseconds. */
const REFRESH = 200;

const query = new URLSearchParams(location.search);
const room = query.get("room") ?? "main";

/** `?server=` names another server, or with a path, the whole address of a room. */
function roomUrl(): string {
  const server = new URL(query.get("server") ?? location.origin.replace(/^http/, "ws"));
  if (server.pathname === "/") server.pathname = `/rooms/arena/${encodeURIComponent(room)}`;
  return server.href;
}

function run(url: string): void {
  let scene: Receiver | undefined;
  let stopGame: (() => void) | undefined;
  /** Set when this page closes the connection: what the login screen should then say. */
  let farewell: string | undefined;

  const world: World = new World({ scoresChanged: () => showScores(world), roundEnded: showResult });
  const login = new Login({ accepted: enterArena, refused: leave });
  const network = simulate();
  const client = Client.shared({
    url,
    onConnect: (link) => login.run(link),
    resume: true,
    // The first wait is longer than a game would choose, so that there is time to read about it.
    reconnect: { minDelay: 1000, maxDelay: 5000 },
    socket: network,
  });
  const clock = new Clock(client);
  const panel = new NetworkPanel(client, network);
  setInterval(() => {
    showCountdown(world, clock.now());
    panel.refresh();
  }, REFRESH);

  function changeScene(next: Receiver | undefined) {
    if (scene) client.removeReceiver(scene);
    if (next) client.addReceiver(next);
    scene = next;
    page.showStatus(client);
  }

  function logIn() {
    // A failed attempt also fires "close", which tells the player.
    void client.connect();
    changeScene(login.receiver);
  }

  function leave(message: string) {
    farewell = message;
    client.close();
  }

  // The first balls come right behind the login's reply, and already find the world's receiver.
  function enterArena(ownId: number) {
    world.begin(ownId);
    showResult(undefined);
    changeScene(world.receiver);
    page.showGame();
    if (stopGame) page.announce("Your place in the arena was lost, so you have joined again with no gems.");
    stopGame ??= startGame(client, world, page.canvas, panel.switches);
  }

  client.on("open", () => {
    page.showStatus(client);
    page.showOutage("");
  });
  client.on("reconnecting", (info) => {
    page.showStatus(client);
    page.showOutage(explainOutage(info));
  });
  client.on("close", ({ error }) => {
    if (error?.code === "RESUME_FAILED") {
      page.showOutage("Your place in the arena is gone. Logging in again…");
      logIn();
      return;
    }
    stopGame?.();
    stopGame = undefined;
    panel.showInspector(false);
    changeScene(undefined);
    page.showLogin(farewell ?? explain(error));
  });

  page.onPlay((name) => {
    const problem = problemWith(name);
    if (problem) {
      page.showNotice(problem);
      return;
    }
    farewell = undefined;
    login.name = name;
    page.showJoining();
    logIn();
  });
  page.onLeave(() => leave(""));
  page.showLogin();
}

page.showRoom(room);
offerInvite(room);
try {
  await init();
  run(roomUrl());
} catch (error) {
  page.showNotice(`The game could not start (${String(error)}).`);
}
