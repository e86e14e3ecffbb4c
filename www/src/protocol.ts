/** The arena's commands. crates/server/examples/arena/protocol.rs lists their bodies. */
export const Cmd = {
  hello: 510,
  ready: 511,
  login: 1201,
  loginRefused: 1202,
  loggedIn: 1203,
  moved: 700,
  steer: 701,
  appeared: 702,
  vanished: 703,
} as const;
