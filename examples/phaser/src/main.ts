import Phaser from "phaser";
import { Client, init } from "tickwire";
import { Lobby } from "./lobby.ts";
import { Space } from "./space.ts";

const server = new URLSearchParams(location.search).get("server") ?? "ws://127.0.0.1:8084";

await init();
Client.shared({ url: `${server}/rooms/relay/phaser` });

new Phaser.Game({
  backgroundColor: "#141c38",
  scale: { width: 800, height: 500, mode: Phaser.Scale.FIT, autoCenter: Phaser.Scale.CENTER_BOTH },
  scene: [Lobby, Space],
});
