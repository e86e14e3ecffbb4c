import { useCallback, useEffect, useRef, useSyncExternalStore } from "react";
import { IDLE, JOINING, Seat, seats, type Joined } from "./seat.ts";

/** What {@link useRoom} gives. With a `room` there is a `state`, which after "closed" is the last one. */
export type UsedRoom<Room extends Joined> =
  | {
      /** "idle" with no key, or if the join gave no room. */
      status: "idle" | "joining" | "failed";
      /** There is none. */
      room: undefined;
      /** There is none. */
      state: undefined;
      /** Why the join failed. */
      error: Error | undefined;
    }
  | {
      /** How the connection stands. */
      status: "open" | "reconnecting" | "closed";
      /** For `send`, `request` and `handle`. */
      room: Room;
      /** The room's state. What has not changed keeps its identity, so `memo` works. */
      state: Room["state"];
      /** Why the room closed, unless it did so in good order. */
      error: Error | undefined;
    };

/** How a room stands. */
export type RoomStatus = UsedRoom<Joined>["status"];

/**
 * Holds a seat in the room that `join` gives, and renders again when its state changes. Components with the same `key`
 * share the seat, which is given up when the last has gone. A new key joins anew, and `undefined` joins nothing.
 */
export function useRoom<Room extends Joined>(
  key: string | undefined,
  join: () => Promise<Room | undefined>,
): UsedRoom<Room> {
  const latestJoin = useRef(join);
  // Ahead of the subscription, which is an effect too.
  useEffect(() => void (latestJoin.current = join));
  const subscribe = useCallback(
    (listener: () => void) =>
      key === undefined ? () => undefined : (seats.get(key) ?? new Seat(key, latestJoin.current)).subscribe(listener),
    [key],
  );
  const unseated = key === undefined ? IDLE : JOINING;
  const snapshot = (): unknown => (key === undefined ? undefined : seats.get(key)?.snapshot) ?? unseated;
  return useSyncExternalStore(subscribe, snapshot, () => unseated) as UsedRoom<Room>;
}
