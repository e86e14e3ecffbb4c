//! Every bound on what a player can make the server hold. docs/server.md lists them for users.

use std::time::Duration;

/// Players in a room, unless its kind says otherwise.
pub(crate) const DEFAULT_SEATS: usize = 50;

/// UTF-8 bytes in a room's name.
pub(crate) const ROOM_NAME_BYTES: usize = 128;

/// Bytes in one WebSocket message from a player.
pub(crate) const MESSAGE_BYTES: usize = 16 << 20;

/// Packets, joins and leaves waiting for a room. At the limit, its players' sockets are not read.
pub(crate) const ROOM_EVENTS: usize = 256;

/// Bytes waiting to be written to one player. At the limit, that player is dropped.
pub(crate) const OUTBOX_BYTES: usize = 16 << 20;

/// Bytes up to which waiting packets are gathered into one message.
pub(crate) const GATHER_BYTES: usize = 64 << 10;

/// How long a departing player has to take the last packets and answer the close.
pub(crate) const CLOSE_GRACE: Duration = Duration::from_secs(10);
