//! The trait that a game implements.

use std::{fmt, time::Duration};

use tickwire_proto::{Error, Packet};

use crate::Context;

/// Names a player within one room. Ids count up from 1 in the order of joining.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(pub(crate) u32);

impl PlayerId {
    /// The id as a number, to put in a packet.
    pub fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A game's logic for one room.
///
/// A room is made when its first player arrives and dropped after its last one leaves. Its methods
/// run one at a time on an async worker thread, so they must not block. Every `join` is followed by
/// that player's packets in order, then by one `leave`, unless the room fails first.
///
/// An error from `join` or `packet` disconnects that player. An error from `leave` or `tick`, or a
/// panic anywhere, fails the room: its players are closed with `ROOM_FAILED`, and other rooms go on.
#[allow(unused_variables)]
pub trait Room: Send + 'static {
    /// A player took a seat, and is already among [`Context::players`].
    fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        Ok(())
    }

    /// A player sent a packet.
    fn packet(&mut self, cx: &mut Context, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        Ok(())
    }

    /// A player left or was dropped, and is no longer among [`Context::players`].
    fn leave(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        Ok(())
    }

    /// Runs at the interval set by [`RoomKind::tick_every`](crate::RoomKind::tick_every), with the
    /// time since the previous tick. Ticks that a busy room misses are skipped.
    fn tick(&mut self, cx: &mut Context, elapsed: Duration) -> Result<(), Error> {
        Ok(())
    }
}
