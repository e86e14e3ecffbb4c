//! The trait that a game implements.

use std::time::Duration;

use tickwire_proto::{Error, Packet};

use crate::{Context, PlayerId};

/// A game's logic for one room. `M` is the type of its own [messages](Self::message), if it has any.
///
/// A room is made when its first player arrives, and closed after its last one leaves. Its methods run one at a time
/// on an async worker thread, so they must not block. Every `join` is followed by that player's packets in order, then
/// by one `leave`, unless the room fails first.
///
/// An error from `join`, `packet`, `away` or `back` disconnects that player. An error from `leave`, `tick` or
/// `message`, or a panic anywhere, fails the room: its players are closed with `ROOM_FAILED`, and other rooms go on.
#[allow(unused_variables)]
pub trait Room<M = ()>: Send + 'static {
    /// Runs first, once any earlier room of this name has closed. Write it as an `async fn`. Players wait for it, and
    /// are refused with its error. The room's clock stands still meanwhile, and its timers and tasks start afterwards.
    fn open(&mut self, cx: &mut Context<M>) -> impl Future<Output = Result<(), Error>> + Send
    where
        Self: Sized,
    {
        async { Ok(()) }
    }

    /// A player took a seat, and is already among [`Context::players`].
    fn join(&mut self, cx: &mut Context<M>, player: PlayerId) -> Result<(), Error> {
        Ok(())
    }

    /// A player sent a packet.
    fn packet(&mut self, cx: &mut Context<M>, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        Ok(())
    }

    /// A resuming player's link is down. They keep their seat, and `back` or `leave` follows.
    fn away(&mut self, cx: &mut Context<M>, player: PlayerId) -> Result<(), Error> {
        Ok(())
    }

    /// A player who was away has returned.
    fn back(&mut self, cx: &mut Context<M>, player: PlayerId) -> Result<(), Error> {
        Ok(())
    }

    /// A player left or was dropped, and is no longer among [`Context::players`].
    fn leave(&mut self, cx: &mut Context<M>, player: PlayerId) -> Result<(), Error> {
        Ok(())
    }

    /// Runs at the interval set by `RoomKind::tick_every`, with the time since the previous tick. Ticks that a busy
    /// room misses are skipped.
    fn tick(&mut self, cx: &mut Context<M>, elapsed: Duration) -> Result<(), Error> {
        Ok(())
    }

    /// A message came from a [timer](Context::start_timer), a [task](Context::spawn) or the kind's mailbox.
    fn message(&mut self, cx: &mut Context<M>, message: M) -> Result<(), Error> {
        Ok(())
    }

    /// Runs last, after the last `leave` and the results of the room's tasks. Write it as an `async fn`. No other room
    /// of this name opens meanwhile. It does not run in a room that has failed, whose state may be broken.
    fn close(&mut self) -> impl Future<Output = Result<(), Error>> + Send
    where
        Self: Sized,
    {
        async { Ok(()) }
    }
}
