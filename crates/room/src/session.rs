//! The way from a seat to its player.

use tickwire_proto::Error;

use crate::framed::Framed;

/// One ordered stream of packets to a player, however many sockets carry it in turn. No method waits.
pub trait Session: Send + Sync {
    /// Queues a packet, which may wait for a [`release`](Self::release). An error, as from a full queue,
    /// drops the player.
    fn defer(&self, packet: &Framed) -> Result<(), Error>;

    /// Lets the queued packets go.
    fn release(&self);

    /// Ends the stream after the queued packets, with an error unless the player chose to go.
    fn close(self: Box<Self>, error: Option<Error>);
}
