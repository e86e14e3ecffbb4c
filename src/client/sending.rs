//! The methods of [`Client`] that send, and their options.

use std::time::Duration;

use tickwire_proto::internal::{Expectation, Marks};
use tickwire_proto::{Cmd, Packet, PacketParts, Result, Writer};

use super::options::millis;
use super::{Client, Guard, Pending};

/// What [`Client::send_with`] can set.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SendOptions {
    header: Vec<(String, i64)>,
    pub(super) marks: Marks,
}

impl SendOptions {
    /// Nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// While the packet waits, a newer one with the same key, a number or a word, takes its place.
    pub fn latest(mut self, key: impl Into<Cmd>) -> Self {
        self.marks.latest = Some(key.into());
        self
    }

    /// Drops the packet if it has waited longer than this.
    pub fn ttl(mut self, ttl: Duration) -> Self {
        self.marks.ttl = Some(millis(ttl));
        self
    }

    /// Sets a field of the header.
    pub fn header(mut self, name: impl Into<String>, value: i64) -> Self {
        self.header.push((name.into(), value));
        self
    }
}

/// What [`Client::request_with`] can set.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RequestOptions {
    header: Vec<(String, i64)>,
    pub(super) expects: Expectation,
}

impl RequestOptions {
    /// Nothing set: the reply is the next packet with the request's own command.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names a command that answers the request. Call it again for others, such as one that reports failure.
    pub fn reply(mut self, cmd: impl Into<Cmd>) -> Self {
        self.expects.replies.push(cmd.into());
        self
    }

    /// Numbers the request in this header field, and takes the packet with the same number as its reply.
    pub fn seq(mut self, field: impl Into<String>) -> Self {
        self.expects.seq = Some(field.into());
        self
    }

    /// How long to wait, in place of [`Options::request_timeout`](crate::Options::request_timeout).
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.expects.timeout = Some(millis(timeout));
        self
    }

    /// Sets a field of the header.
    pub fn header(mut self, name: impl Into<String>, value: i64) -> Self {
        self.header.push((name.into(), value));
        self
    }
}

impl Client {
    /// Sends a packet whose body `fill` writes; `|w| w` is an empty one.
    ///
    /// An error is a mistake in the packet. `Ok(false)`, with a warning, means that the client is closed or its
    /// outbox full.
    pub fn send(&self, cmd: impl Into<Cmd>, fill: impl FnOnce(&mut Writer) -> &mut Writer) -> Result<bool> {
        self.send_with(cmd, SendOptions::new(), fill)
    }

    /// [`send`](Self::send), with options.
    pub fn send_with(
        &self,
        cmd: impl Into<Cmd>,
        options: SendOptions,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<bool> {
        let packet = self.write_packet(cmd.into(), options.header, fill)?;
        self.driver.send(packet.borrowed(), options.marks)
    }

    /// Sends a packet at once, and resolves to the next one with the same command.
    ///
    /// The code after the `await` runs before the next packet is dispatched. Dropping the future aborts the request.
    #[must_use = "dropping the future aborts the request"]
    pub fn request(&self, cmd: impl Into<Cmd>, fill: impl FnOnce(&mut Writer) -> &mut Writer) -> Pending<Packet> {
        self.request_with(cmd, RequestOptions::new(), fill)
    }

    /// [`request`](Self::request), with options.
    #[must_use = "dropping the future aborts the request"]
    pub fn request_with(
        &self,
        cmd: impl Into<Cmd>,
        options: RequestOptions,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Pending<Packet> {
        let packet = match self.write_packet(cmd.into(), options.header, fill) {
            Ok(packet) => packet,
            Err(error) => return Pending::failed(error),
        };
        let (ticket, reply) = self.driver.game.replies.promise();
        self.driver.request(ticket, packet, options.expects);
        reply.or_else_undo(Guard::new(self, move |client| client.driver.abort_request(ticket)))
    }

    fn write_packet(
        &self,
        cmd: Cmd,
        header: Vec<(String, i64)>,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<PacketParts> {
        let mut packet = PacketParts::write(&self.driver.format(), cmd, fill)?;
        header.iter().for_each(|(name, value)| packet.set_field(name, *value));
        Ok(packet)
    }
}
