// The demo's flow: connect, log in, swap the login receiver for the world's, and back again on a close.
import { Client, init, type Receiver } from "tickwire";
import { explain } from "./explain.ts";
import { startGame } from "./game.ts";
import { loginReceiver } from "./login.ts";
import * as page from "./page.ts";
import { Cmd } from "./protocol.ts";
import { type Session, World } from "./world.ts";

const query = new URLSearchParams(location.search);
const room = query.get("room") ?? "main";

/** `?server=` names another server, or with a path, the whole address of a room. */
function roomUrl(): string {
  const server = new URL(query.get("server") ?? location.origin.replace(/^http/, "ws"));
  if (server.pathname === "/") server.pathname = `/rooms/arena/${encodeURIComponent(room)}`;
  return server.href;
}

function run(client: Client): void {
  let scene: Receiver | undefined;
  let stopGame: (() => void) | undefined;
  /** Set when this page closes the connection: what the login screen should then say. */
  let farewell: string | undefined;

  function changeScene(next: Receiver | undefined) {
    if (scene) client.removeReceiver(scene);
    if (next) client.addReceiver(next);
    scene = next;
    page.showStatus(client);
  }

  function leave(message: string) {
    farewell = message;
    client.close();
  }

  // The first balls come right behind the login's reply, and already find the world's receiver.
  function enterArena(session: Session) {
    const world: World = new World(session, () => page.showRoster(world));
    changeScene(world.receiver);
    page.showGame();
    stopGame = startGame(client, world, page.canvas);
  }

  client.on("open", () => {
    page.showStatus(client);
    client.send(Cmd.hello);
  });
  client.on("close", ({ error }) => {
    stopGame?.();
    changeScene(undefined);
    page.showLogin(farewell ?? explain(error));
  });

  page.onPlay((name) => {
    farewell = undefined;
    page.showJoining();
    // A failed attempt also fires "close", which tells the player.
    client.connect().catch(() => undefined);
    changeScene(loginReceiver(client, name, { accepted: enterArena, refused: leave }));
  });
  page.onLeave(() => leave(""));
  page.showLogin();
}

page.showRoom(room);
try {
  await init();
  run(Client.shared({ url: roomUrl() }));
} catch (error) {
  page.showNotice(`The game could not start (${String(error)}).`);
}
