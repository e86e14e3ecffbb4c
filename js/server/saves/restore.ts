// Brings a room back from its save, or refuses to and leaves that as it is.
import { fail, TickwireError } from "../../codec/error.ts";
import { Reader } from "../../codec/reader.ts";
import { ENCODING } from "../../protocol/wire.ts";
import type { Packet } from "../dispatch.ts";
import { fromBase64, type Save } from "../events.ts";
import { RESERVATION, type HostedRoom } from "../hosted-room.ts";
import { Random } from "../random.ts";
import { Seat } from "../seat.ts";
import { Session, turnAway } from "../session.ts";
import { decodeRoom, type SavedRoom, type SavedSeat } from "./record.ts";

/** @internal */
export function restore(room: HostedRoom, save: Save): void {
  room.isRestored = true;
  if (room.checkpoints) Object.assign(room.checkpoints, { hasSave: true, failures: save.failures });
  let saved: ReturnType<typeof decodeRoom>;
  try {
    saved = decodeRoom(fromBase64(save.body));
  } catch (cause) {
    room.fail("reading the save", cause, "the room's save cannot be read by this version of Node");
    for (const id of save.sessions) turnAway(room, id, new TickwireError("RESUME_FAILED", "the room was not restored"));
    for (const player of save.seats) room.command({ free: { player } });
    return;
  }

  room.origin -= saved.time;
  // After a step back the players have seen the numbers that would come next, so the room keeps its fresh source.
  if (save.isWhole) [room.history, room.random] = [saved.history, new Random(saved.random.seed, saved.random.count)];
  else room.history = (Math.floor(room.random.next() * 0x7fffffff) + 1) ^ saved.history;
  if (save.seats.includes(RESERVATION)) room.reserve();
  const seats = saved.seats.map((it) => [reseat(room, it, save.sessions.includes(it.id)), it] as const);

  const putBack = (): void => {
    room.isLocked = saved.isLocked;
    room.meta.restore(saved.meta, (name, error) => room.reportOnce(`restoring meta.${name}`, error));
  };
  putBack();
  room.start(
    () => migrate(room, saved),
    () => {
      putBack();
      for (const name of room.timers.restore(saved.timers, room.origin)) {
        room.reportOnce(`restoring timer "${name}"`, "it was running, and setup does not make it");
      }
      room.publisher?.flush();
      if (room.closure) return;
      room.answerRestore(undefined);
      room.countPresent();
      room.offer();
      for (const [seat, { pilot }] of seats) {
        if (pilot && seat.session) Object.assign(seat.session.startPilot(), pilot);
        seat.session?.welcome();
      }
    },
  );
  for (const [seat, { unhandled = [], isLeaving }] of seats) {
    const isStillValid = save.isWhole && save.isSameProtocol;
    const packets = unhandled.map(({ body, ...rest }): Packet => ({ ...rest, body: new Reader(body, ENCODING) }));
    seat.restore(isStillValid ? packets : [], isLeaving);
  }
}

function reseat(room: HostedRoom, saved: SavedSeat, hasSession: boolean): Seat {
  const seat = new Seat(room, saved);
  [seat.stage, seat.turn, seat.awaySince] = ["seated", saved.turn, saved.awaySince];
  room.enter(seat);
  if (hasSession) room.arriving.add((seat.session = new Session(room, seat, seat.id)));
  return seat;
}

function migrate({ version, definition }: HostedRoom, saved: SavedRoom): unknown {
  if (saved.version === version) return saved.state;
  const { migrate } = definition.options;
  const versions = `the save has version ${saved.version}, and the room ${version}`;
  if (saved.version > version) fail("RESTORE_FAILED", versions);
  return migrate ? migrate(saved.state, saved.version) : fail("RESTORE_FAILED", `${versions} but no migrate`);
}
