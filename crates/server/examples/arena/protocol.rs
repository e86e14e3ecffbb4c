//! The arena's commands, in the short format. www/src/protocol.ts is the page's copy.
//!
//! | command | name | from | body |
//! |---|---|---|---|
//! | 510 | hello | client | empty |
//! | 511 | ready | server | `f32` the arena's radius, `f32` a ball's radius |
//! | 1201 | login | client | UTF name: 1 to 24 characters once trimmed; optionally `bool` live, then `u64` key |
//! | 1202 | login refused | server | UTF reason; the client may try again |
//! | 1203 | logged in | server | `i32` own id; an "appeared" for every ball follows, one's own too |
//! | 700 | snapshot | server | `f64` time, `u16` count, then each ball's `i32` id, `f32` x, `f32` y; 20 a second |
//! | 701 | input | client | `u32` number, counting from 1; `i8` x, `i8` y: the steering for 1/60 s, up to 100 long |
//! | 702 | appeared | server | `i32` id, negative for a bot; `f32` x, `f32` y, `u16` hue, UTF name, `u16` score |
//! | 703 | vanished | server | `i32` id |
//! | 704 | confirmed | server | `u32` the last input run; one's own `f64` x, y, vx, vy; after a tick that changed any |
//! | 705 | gem appeared | server | `u32` gem, `f32` x, `f32` y |
//! | 706 | gem taken | server | `f64` time, `u32` gem, `i32` the taker's id, `u16` their score |
//! | 707 | round began | server | `f64` the time of its end |
//! | 708 | round ended | server | `u16` the best score; `u16` count, then each winner's `i32` id: several in a tie |
//! | 709 | presence | server | `i32` id, `bool` away: that player's link is lost and their place kept, or they are back |
//!
//! The arena is a circle around (0, 0), with x to the right and y downwards. Times are milliseconds on the server's
//! clock, and hues are degrees. A round's end sets the scores to 0, and has no winner if nobody scored. Any other
//! command, or an input before login or out of turn, gets its sender kicked.
//!
//! Every player who has logged in hears who appears and vanishes. The rest of the game, starting with who is away, the
//! present round and its gems, goes to those who logged in as live, so a first program of a few lines is not flooded.
//!
//! A client says only where it wants to go. The server runs 60 of its inputs a second at most, and skips the oldest
//! when more than 20 wait. A client whose ball is at rest need send none.
//!
//! A login's key is a random number that the client keeps across reconnects. A player who logged in
//! with the same key is kicked: that is the client's last socket, which died without the server knowing.

pub(crate) const HELLO: i64 = 510;
pub(crate) const READY: i64 = 511;
pub(crate) const LOGIN: i64 = 1201;
pub(crate) const LOGIN_REFUSED: i64 = 1202;
pub(crate) const LOGGED_IN: i64 = 1203;
pub(crate) const SNAPSHOT: i64 = 700;
pub(crate) const INPUT: i64 = 701;
pub(crate) const APPEARED: i64 = 702;
pub(crate) const VANISHED: i64 = 703;
pub(crate) const CONFIRMED: i64 = 704;
pub(crate) const GEM_APPEARED: i64 = 705;
pub(crate) const GEM_TAKEN: i64 = 706;
pub(crate) const ROUND_BEGAN: i64 = 707;
pub(crate) const ROUND_ENDED: i64 = 708;
pub(crate) const PRESENCE: i64 = 709;

pub(crate) const MAX_NAME_CHARS: usize = 24;
