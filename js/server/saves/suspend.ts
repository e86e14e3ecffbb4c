// Saves a room for the next server, with its sessions.
import { TickwireError } from "../../codec/error.ts";
import type { Clock } from "../clock.ts";
import type { HostedRoom } from "../hosted-room.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { checkState, encodeRoom } from "./record.ts";

/** How often the room is looked at while its handlers finish. */
const POLL_MILLIS = 5;

/** @internal */
export async function suspend(
  room: HostedRoom,
  checkpoints: Checkpoints,
  clock: Clock,
  deadline: number,
): Promise<void> {
  const until = async (holds: () => boolean): Promise<void> => {
    while (!holds() && !room.closure && clock.now() < deadline) {
      await new Promise<void>((resolve) => clock.at(clock.now() + POLL_MILLIS, resolve));
    }
  };
  const isAtRest = (): boolean =>
    !room.opening && room.running === 0 && [...room.seats.values()].every((seat) => seat.isAtRest);
  const isOver = (): boolean => !!room.closure || (room.seats.size === 0 && !room.isReserved);
  const shutdown = new TickwireError("SHUTTING_DOWN", "the server is shutting down");
  const endUnsaved = (keepsLastSave: boolean): void => (keepsLastSave ? room.abandon(shutdown) : room.close(shutdown));

  room.timers.pause();
  await until(isAtRest);
  if (isOver()) return;
  if (room.opening) {
    endUnsaved(room.isRestored);
    return;
  }
  void room.sayFarewell("suspend");
  await until(isAtRest);
  room.publisher?.flush();
  if (isOver()) return;

  let encoded;
  try {
    encoded = encodeRoom(room, true);
    checkState(room);
  } catch (error) {
    room.reportOnce("saving", error);
    endUnsaved(checkpoints.hasSave);
    return;
  }
  room.publisher?.stop();
  // One whose handler is still running cannot go on, since its request will never be answered.
  for (const seat of room.seats.values()) if (seat.isAtRest) seat.session?.drop(shutdown, { save: seat.id });
  checkpoints.send(encoded, true);
  room.abandon(shutdown);
}
