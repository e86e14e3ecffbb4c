//! What a driver needs of the game. The Rust `Client` and the JavaScript bindings each implement it.

use super::{Driver, Platform};
use crate::client::{Attempt, Event, Signal, Ticket};
use crate::router::{HandlerId, Run};
use crate::{Close, Error, Packet, PacketParts, Result};

/// Which way a packet is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the server.
    Incoming,
    /// To the server.
    Outgoing,
}

/// The game's side of a driver. Every method may call back into the driver.
pub trait Game: Sized + 'static {
    /// The world that it runs in.
    type Platform: Platform;

    /// Runs `work`, which the platform has set off.
    fn enter(&self, work: &mut dyn FnMut()) {
        work();
    }

    /// Makes the run's calls until it ends or is interrupted, and returns the index of the last packet called.
    fn deliver(driver: &Driver<Self>, run: &Run) -> usize;
    /// Stops the current [`deliver`](Self::deliver) before its next packet.
    fn interrupt(&self);
    /// Tells the listeners of an event.
    fn emit(driver: &Driver<Self>, event: &Event);
    /// Tells the listeners of a warning. With none, or unless `may_listen`, it goes to the console.
    fn warn(driver: &Driver<Self>, warning: &Error, may_listen: bool);
    /// Ends a `connect`, or with a packet a request.
    fn settle(&self, ticket: Ticket, result: Result<Option<Packet>>);
    /// Shows a tool the packet that is dispatched next.
    fn tap(&self, _packet: &Packet, _handler: Option<HandlerId>) {}

    /// Calls [`Driver::url_found`], now or later.
    fn find_url(driver: &Driver<Self>, attempt: Attempt);
    /// Makes the session's transform, and calls [`Driver::logged_in`], now or later.
    fn start_session(driver: &Driver<Self>, attempt: Attempt);
    /// What is sent from now on belongs to the next session.
    fn end_session(&self) {}
    /// Whether to make the attempt of this number.
    fn should_reconnect(&self, cause: &Close, attempt: usize) -> bool;
    /// `None` if it could not be made, which the game has been told.
    fn compose(driver: &Driver<Self>, signal: Signal) -> Option<PacketParts>;
    /// Passes a packet through the session's transform.
    fn transform(&self, direction: Direction, packet: PacketParts) -> Result<PacketParts>;
}
