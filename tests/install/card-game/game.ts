import { inspect } from "tickwire/devtools";
import { Lobby, TickwireError } from "tickwire/rooms";
import { Cards } from "./shared.ts";

const show = (id: string, text: unknown) => document.getElementById(id)?.append(String(text));
const [, , code] = location.pathname.split("/");
const name = new URLSearchParams(location.search).get("name") ?? "";

const lobby = new Lobby(Cards);
const room = await (code ? lobby.join(code, { name }) : lobby.create({ name }));
inspect(room.client);
room.handle("played", ({ name, card }) => show("table", `${name} played the ${card}`));
document.querySelector("button")?.addEventListener("click", () => {
  room.request("play", { card: 7 }).then(
    ({ turn }) => show("answer", `turn ${turn} is saved`),
    (error) => show("answer", error instanceof TickwireError && error.serverCode),
  );
});
show("code", room.code);
