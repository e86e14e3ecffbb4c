// One player of `tickwire load`, who runs after the coin.
import { Lobby, type Room } from "tickwire/rooms";
import { Game, step } from "./shared.ts";

export default async function bot({ url }: { url: string }): Promise<Room<typeof Game>> {
  const room = await new Lobby(Game, { url }).match();
  const read = (): { dx: number; dy: number } => {
    const { coin, players } = room.state;
    const { x, y } = players.get(room.playerId) ?? coin;
    return { dx: Math.sign(coin.x - x), dy: Math.sign(coin.y - y) };
  };
  room.predict("players", room.playerId, { step, read });
  return room;
}
