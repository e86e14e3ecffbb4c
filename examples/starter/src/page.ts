import { Lobby, TickwireError, type Room } from "tickwire/rooms";
import { Game, HEIGHT, RADIUS, step, WIDTH } from "./shared.ts";

const status = document.querySelector("p") as HTMLElement;
const canvas = Object.assign(document.querySelector("canvas") as HTMLCanvasElement, { width: WIDTH, height: HEIGHT });
const pen = canvas.getContext("2d") as CanvasRenderingContext2D;

const keys = new Set<string>();
addEventListener("keydown", ({ key }) => keys.add(key));
addEventListener("keyup", ({ key }) => keys.delete(key));
addEventListener("blur", () => keys.clear());
const axis = (less: string, more: string): number => Number(keys.has(more)) - Number(keys.has(less));

function drawDisc({ x, y }: { x: number; y: number }, radius: number, color: string, label = ""): void {
  Object.assign(pen, { fillStyle: color, font: "bold 16px system-ui", textAlign: "center", textBaseline: "middle" });
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.fillStyle = "#11151d";
  pen.fillText(label, x, y + 1);
}

function play(room: Room<typeof Game>): void {
  const read = (): { dx: number; dy: number } => ({
    dx: axis("ArrowLeft", "ArrowRight"),
    dy: axis("ArrowUp", "ArrowDown"),
  });
  const me = room.predict("players", room.playerId, { step, read });
  const others = room.interpolate("players");

  const showHelp = (): string =>
    (status.textContent = `You are player ${room.playerId}, in orange. Take the coin with the arrow keys.`);
  showHelp();
  room.on("open", showHelp);
  room.on("reconnecting", () => (status.textContent = "Reconnecting…"));
  room.on("close", ({ error }) => {
    // A new version of the game is out, or the seat is gone.
    if (error?.code === "OUTDATED" || error?.code === "NO_SUCH_ROOM") location.reload();
    else status.textContent = error?.message ?? "The game is over.";
  });

  requestAnimationFrame(function draw() {
    pen.clearRect(0, 0, WIDTH, HEIGHT);
    drawDisc(room.state.coin, RADIUS / 2, "gold");
    for (const other of others.sample().values())
      drawDisc(other, RADIUS, other.away ? "gray" : "cyan", `${other.score}`);
    const own = me.sample();
    if (own) drawDisc(own, RADIUS, "orange", `${own.score}`);
    requestAnimationFrame(draw);
  });
}

try {
  const lobby = new Lobby(Game);
  play((await lobby.rejoin()) ?? (await lobby.match()));
} catch (error) {
  if (!(error instanceof TickwireError)) throw error;
  status.textContent = error.message;
}
