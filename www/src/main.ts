// The demo's flow: connect, log in, and swap the login receiver for the world's.
// A lost socket is resumed, and the player logs in again only when that fails.
import { Client, init, type Receiver } from "tickwire";
import { explain, explainOutage } from "./explain.ts";
import { startGame } from "./game.ts";
import { Login } from "./login.ts";
import * as page from "./page.ts";
import { type Session, World } from "./world.ts";

/** The close code that gives up a socket but not the seat. */
const WILL_RESUME = 4000;

const query = new URLSearchParams(location.search);
const room = query.get("room") ?? "main";

/** `?server=` names another server, or with a path, the whole address of a room. */
function roomUrl(): string {
  const server = new URL(query.get("server") ?? location.origin.replace(/^http/, "ws"));
  if (server.pathname === "/") server.pathname = `/rooms/arena/${encodeURIComponent(room)}`;
  return server.href;
}

function run(url: string): void {
  let socket: WebSocket | undefined;
  let scene: Receiver | undefined;
  let stopGame: (() => void) | undefined;
  /** Set when this page closes the connection: what the login screen should then say. */
  let farewell: string | undefined;

  const world: World = new World(() => page.showRoster(world));
  const login = new Login({ accepted: enterArena, refused: leave });
  const client = Client.shared({
    url,
    onConnect: (link) => login.run(link),
    resume: true,
    // The first wait is longer than a game would choose, so that there is time to read about it.
    reconnect: { minDelay: 1000, maxDelay: 5000 },
    socket: (address, protocols) => (socket = new WebSocket(address, protocols)),
  });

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
  function enterArena(session: Session) {
    world.begin(session);
    changeScene(world.receiver);
    page.showGame();
    stopGame ??= startGame(client, world, page.canvas);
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
    changeScene(undefined);
    page.showLogin(farewell ?? explain(error));
  });

  page.onPlay((name) => {
    farewell = undefined;
    login.name = name;
    page.showJoining();
    logIn();
  });
  page.onLeave(() => leave(""));
  // Behind the client's back: it finds out from the socket, as it would of any other loss.
  page.onDrop(() => socket?.close(WILL_RESUME));
  page.showLogin();
}

page.showRoom(room);
try {
  await init();
  run(roomUrl());
} catch (error) {
  page.showNotice(`The game could not start (${String(error)}).`);
}
