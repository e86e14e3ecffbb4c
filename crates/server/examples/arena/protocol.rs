//! The arena's commands, in the short format. www/src/protocol.ts is the page's copy.
//!
//! | command | name | from | body |
//! |---|---|---|---|
//! | 510 | hello | client | empty |
//! | 511 | ready | server | `f32` the arena's radius, `f32` a ball's radius |
//! | 1201 | login | client | UTF name: 1 to 24 characters once trimmed; then, optionally, a `u64` key |
//! | 1202 | login refused | server | UTF reason; the client may try again |
//! | 1203 | logged in | server | `i32` own id; an "appeared" for every ball follows, one's own too |
//! | 700 | moved | server | `i32` id, `f32` x, `f32` y; 30 times a second for each ball that moves |
//! | 701 | steer | client | `f32` x, `f32` y: a direction of length up to 1, held until the next |
//! | 702 | appeared | server | `i32` id, `f32` x, `f32` y, `u16` hue in degrees, UTF name |
//! | 703 | vanished | server | `i32` id |
//!
//! The arena is a circle around (0, 0), with x to the right and y downwards. Only players who have
//! logged in hear about balls. Any other command, or a steer before login, gets its sender kicked.
//!
//! A login's key is a random number that the client keeps across reconnects. A player who logged in
//! with the same key is kicked: that is the client's last socket, which died without the server knowing.

pub(crate) const HELLO: i64 = 510;
pub(crate) const READY: i64 = 511;
pub(crate) const LOGIN: i64 = 1201;
pub(crate) const LOGIN_REFUSED: i64 = 1202;
pub(crate) const LOGGED_IN: i64 = 1203;
pub(crate) const MOVED: i64 = 700;
pub(crate) const STEER: i64 = 701;
pub(crate) const APPEARED: i64 = 702;
pub(crate) const VANISHED: i64 = 703;

pub(crate) const MAX_NAME_CHARS: usize = 24;
