//! What a room can do to its players.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
};

use bytes::Bytes;
use tickwire_proto::{Cmd, Error, ErrorCode, Format, PacketParts, Writer};

use super::{PlayerId, player::Player};
use crate::session::Ending;

/// A room's players, and the means to reach them.
///
/// Sending never waits. It fails only if the packet cannot be encoded, and then nobody gets it. A
/// player who is too far behind to take a packet is dropped with `TOO_SLOW`.
///
/// Broadcasts and multicasts are [gathered](crate::RoomKind::broadcast_window). A packet sent to one
/// player leaves as soon as the room has handled the message at hand, and takes along what was
/// waiting for them, so the order always holds.
pub struct Context {
    format: Format,
    players: BTreeMap<PlayerId, Player>,
    /// Players who are gone, and whose `leave` the room has yet to hear.
    departed: VecDeque<PlayerId>,
    /// Kept apart from `players`, since an identity lasts until its player's `leave` has run.
    identities: BTreeMap<PlayerId, String>,
    /// Whose queues a direct send has joined since the last release.
    addressed: Vec<PlayerId>,
    has_broadcasts: bool,
}

impl Context {
    /// The server's time in milliseconds, to stamp snapshots with. It never runs backwards, and it is the clock
    /// that a resuming client's pings read.
    pub fn now(&self) -> f64 {
        crate::clock::now()
    }

    /// The players in the room, in the order of their ids.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.players.keys().copied()
    }

    /// What the [admission hook](crate::Server::admit) returned for a player, from their `join` to
    /// the end of their `leave`. `None` if the server has no hook.
    pub fn identity(&self, player: PlayerId) -> Option<&str> {
        self.identities.get(&player).map(String::as_str)
    }

    /// Sends a packet to one player. One who has left gets nothing.
    pub fn send(
        &mut self,
        to: PlayerId,
        cmd: impl Into<Cmd>,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        self.send_with(to, cmd, &[], fill)
    }

    /// [`send`](Self::send), with some fields of the header set, such as the `seq` of the request that it answers.
    pub fn send_with(
        &mut self,
        to: PlayerId,
        cmd: impl Into<Cmd>,
        header: &[(&str, i64)],
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        let packet = self.encode(cmd.into(), header, fill)?;
        self.queue(to, packet);
        if self.addressed.last() != Some(&to) {
            self.addressed.push(to);
        }
        Ok(())
    }

    /// Sends a packet, encoded once, to some players: a team, or those near an event.
    pub fn multicast(
        &mut self,
        to: impl IntoIterator<Item = PlayerId>,
        cmd: impl Into<Cmd>,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        self.multicast_with(to, cmd, &[], fill)
    }

    /// [`multicast`](Self::multicast), with some fields of the header set.
    pub fn multicast_with(
        &mut self,
        to: impl IntoIterator<Item = PlayerId>,
        cmd: impl Into<Cmd>,
        header: &[(&str, i64)],
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        let packet = self.encode(cmd.into(), header, fill)?;
        for id in to {
            self.queue(id, packet.clone());
        }
        self.has_broadcasts = true;
        Ok(())
    }

    /// Sends a packet, encoded once, to every player.
    pub fn broadcast(
        &mut self,
        cmd: impl Into<Cmd>,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        let packet = self.encode(cmd.into(), &[], fill)?;
        self.fan_out(&packet, None);
        Ok(())
    }

    /// Sends a packet, encoded once, to every player but one.
    pub fn broadcast_except(
        &mut self,
        except: PlayerId,
        cmd: impl Into<Cmd>,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        let packet = self.encode(cmd.into(), &[], fill)?;
        self.fan_out(&packet, Some(except));
        Ok(())
    }

    /// Disconnects a player with `KICKED`, after the packets already sent to them. The reason is
    /// cut to what a WebSocket close can hold. [`Room::leave`](crate::Room::leave) runs once the
    /// current method has returned.
    pub fn kick(&mut self, player: PlayerId, reason: &str) {
        let error = Error::new(ErrorCode::Kicked, reason);
        self.remove(player, Ending::Dropped(error));
    }

    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            players: BTreeMap::new(),
            departed: VecDeque::new(),
            identities: BTreeMap::new(),
            addressed: Vec::new(),
            has_broadcasts: false,
        }
    }

    pub(crate) fn add(&mut self, id: PlayerId, player: Player, identity: Option<String>) {
        self.players.insert(id, player);
        self.identities.extend(identity.map(|identity| (id, identity)));
    }

    pub(crate) fn forget(&mut self, id: PlayerId) {
        self.identities.remove(&id);
    }

    pub(crate) fn contains(&self, id: PlayerId) -> bool {
        self.players.contains_key(&id)
    }

    pub(crate) fn remove(&mut self, id: PlayerId, ending: Ending) {
        let Some(player) = self.players.remove(&id) else {
            return;
        };
        player.dismiss(ending);
        self.departed.push_back(id);
    }

    pub(crate) fn next_departed(&mut self) -> Option<PlayerId> {
        self.departed.pop_front()
    }

    /// Lets the direct sends go, with all that waits before them. Had each gone alone, the answers to one
    /// message would leave as several.
    pub(crate) fn release_sends(&mut self) {
        self.addressed.drain(..).filter_map(|id| self.players.get(&id)).for_each(|player| player.outbox.release());
    }

    /// Whether a broadcast or a multicast waits.
    pub(crate) fn has_broadcasts(&self) -> bool {
        self.has_broadcasts
    }

    pub(crate) fn release_broadcasts(&mut self) {
        self.has_broadcasts = false;
        self.players.values().for_each(|player| player.outbox.release());
    }

    fn queue(&mut self, to: PlayerId, packet: Bytes) {
        if let Some(player) = self.players.get(&to)
            && let Err(error) = player.outbox.defer(packet)
        {
            self.remove(to, Ending::Dropped(error));
        }
    }

    fn encode(
        &self,
        cmd: Cmd,
        header: &[(&str, i64)],
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<Bytes, Error> {
        let mut packet = PacketParts::write(&self.format, cmd, fill)?;
        header.iter().for_each(|(name, value)| packet.set_field(name, *value));
        Ok(self.format.frame(&packet)?.into())
    }

    fn fan_out(&mut self, packet: &Bytes, except: Option<PlayerId>) {
        let too_slow: Vec<_> = (self.players.iter())
            .filter(|&(&id, _)| Some(id) != except)
            .filter_map(|(&id, player)| Some((id, player.outbox.defer(packet.clone()).err()?)))
            .collect();
        self.has_broadcasts = true;
        for (id, error) in too_slow {
            self.remove(id, Ending::Dropped(error));
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("players", &self.players.keys()).finish_non_exhaustive()
    }
}
