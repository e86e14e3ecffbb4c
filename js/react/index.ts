// A room as a React hook.
export { useRoom, type RoomStatus, type UsedRoom } from "./use-room.ts";
