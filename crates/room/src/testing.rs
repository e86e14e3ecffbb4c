//! A driver for a game's unit tests: no socket, and a clock that the test moves.

use std::{collections::BTreeMap, fmt, sync::Arc, time::Duration};

use futures_util::{StreamExt, future::BoxFuture, stream::FuturesOrdered};
use parking_lot::Mutex;
use rand::SeedableRng;
use rand_chacha::ChaCha12Rng;
use tickwire_proto::{
    Cmd, Error, ErrorCode, Format, Packet, Writer,
    internal::{Deframer, Message},
};

use crate::{
    PlayerId, Room,
    event::Event,
    framed::Framed,
    room_core::{RoomCore, Settings},
    session::Session,
};

/// What a [`TestRoom`] would get from its kind and its server.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TestOptions {
    format: Format,
    tick_interval: Option<Duration>,
    seed: u64,
}

impl TestOptions {
    /// The short format, no ticks, and the seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the wire format, as the clients describe it.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Has [`Room::tick`] called at this interval.
    ///
    /// # Panics
    ///
    /// If `interval` is zero.
    #[track_caller]
    pub fn tick_every(self, interval: Duration) -> Self {
        assert!(!interval.is_zero(), "the tick interval must be above zero");
        Self { tick_interval: Some(interval), ..self }
    }

    /// Sets the seed of the room's random source.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

/// Runs a [`Room`] on the same core as a server does, with the test in the place of its players.
///
/// Time starts at 0 and moves only in [`advance`](Self::advance), and tasks run only in
/// [`run_tasks`](Self::run_tasks), so the test decides the order of everything. A method returns the error with which
/// the room failed, if it did. An error that drops only a player is in [`dropped`](Self::dropped).
pub struct TestRoom<R, M = ()> {
    core: RoomCore<R, M>,
    format: Format,
    now: Duration,
    players: BTreeMap<PlayerId, Player>,
    tasks: FuturesOrdered<BoxFuture<'static, M>>,
}

impl<R: Room<M>, M> TestRoom<R, M> {
    /// Opens `room` with the default [`TestOptions`].
    pub async fn open(room: R) -> Result<Self, Error> {
        Self::open_with(room, TestOptions::new()).await
    }

    /// Opens `room`, or returns the error of its `open`.
    pub async fn open_with(room: R, options: TestOptions) -> Result<Self, Error> {
        let (TestOptions { format, tick_interval, seed }, now) = (options, Duration::ZERO);
        let settings = Settings { format: format.mirrored(), tick_interval, broadcast_window: Duration::ZERO };
        let mut core = RoomCore::new(room, settings, ChaCha12Rng::seed_from_u64(seed).get_seed(), now);
        core.open().await?;
        core.start(now);
        let tasks = core.take_tasks().into_iter().collect();
        Ok(Self { core, format, now, players: BTreeMap::new(), tasks })
    }

    /// The game's own state.
    pub fn room(&self) -> &R {
        self.core.room()
    }

    /// Seats a player who has no identity.
    pub fn join(&mut self) -> Result<PlayerId, Error> {
        self.seat(None)
    }

    /// Seats a player for whom the admission hook returned `identity`.
    pub fn join_as(&mut self, identity: &str) -> Result<PlayerId, Error> {
        self.seat(Some(identity.to_owned()))
    }

    /// Sends the room a packet from a player.
    ///
    /// # Panics
    ///
    /// If the player never joined this room.
    pub fn send(
        &mut self,
        from: PlayerId,
        cmd: impl Into<Cmd>,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        self.send_with(from, cmd, &[], fill)
    }

    /// [`send`](Self::send), with some fields of the header set.
    pub fn send_with(
        &mut self,
        from: PlayerId,
        cmd: impl Into<Cmd>,
        header: &[(&str, i64)],
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        let Player { client, server, .. } = self.player(from);
        let packets = client.carry(Framed::encode(&client.format, cmd.into(), header, fill)?, server)?;
        self.handle(Event::Packets(from, packets))
    }

    /// Takes a player's link down.
    pub fn away(&mut self, player: PlayerId) -> Result<(), Error> {
        self.handle(Event::Away(player))
    }

    /// Brings a player's link back.
    pub fn back(&mut self, player: PlayerId) -> Result<(), Error> {
        self.handle(Event::Back(player))
    }

    /// Has a player leave. The room stays open until [`close`](Self::close).
    pub fn leave(&mut self, player: PlayerId) -> Result<(), Error> {
        self.handle(Event::Leave(player, None))
    }

    /// Gives the room a message, as its mailbox would.
    pub fn message(&mut self, message: M) -> Result<(), Error> {
        self.handle(Event::Message(message))
    }

    /// Moves the clock, and runs each timer and tick at its time.
    pub fn advance(&mut self, time: Duration) -> Result<(), Error> {
        let end = self.now + time;
        while let Some(deadline) = self.core.deadline().filter(|&deadline| deadline <= end) {
            self.now = deadline;
            self.handle(Event::Timeout)?;
        }
        self.now = end;
        Ok(())
    }

    /// Runs the room's tasks until none is left, and gives it their results in the order of spawning.
    pub async fn run_tasks(&mut self) -> Result<(), Error> {
        while let Some(result) = self.tasks.next().await {
            self.handle(Event::TaskDone(result))?;
        }
        Ok(())
    }

    /// Closes the room as a shutdown would: each player leaves, the tasks finish, and the room's `close` runs.
    pub async fn close(&mut self) -> Result<(), Error> {
        self.handle(Event::Close(Error::new(ErrorCode::ShuttingDown, "the test closed the room")))?;
        self.run_tasks().await?;
        self.core.close().await
    }

    /// The packets sent to a player since the last call, in order.
    ///
    /// # Panics
    ///
    /// If the player never joined this room, or a client could not read one of the packets.
    #[track_caller]
    pub fn received(&mut self, player: PlayerId) -> Vec<Packet> {
        let Player { client, server, recorder } = self.player(player);
        let framed = std::mem::take(&mut recorder.0.lock().packets);
        let carry = |framed| server.carry(framed, client).expect("the room sent a packet that a client cannot read");
        framed.into_iter().flat_map(carry).collect()
    }

    /// The error with which a player was disconnected, if they were.
    ///
    /// # Panics
    ///
    /// If the player never joined this room.
    #[track_caller]
    pub fn dropped(&self, player: PlayerId) -> Option<Error> {
        self.players[&player].recorder.0.lock().error.clone()
    }

    fn seat(&mut self, identity: Option<String>) -> Result<PlayerId, Error> {
        let player = PlayerId::new(self.players.len() as u32 + 1);
        let (client, server) = (Endpoint::new(&self.format), Endpoint::new(&self.format.mirrored()));
        let session = Box::new(Recorder::default());
        self.players.insert(player, Player { client, server, recorder: *session.clone() });
        self.handle(Event::Join { player, identity, session }).map(|()| player)
    }

    #[track_caller]
    fn player(&mut self, id: PlayerId) -> &mut Player {
        self.players.get_mut(&id).expect("the player never joined this room")
    }

    fn handle(&mut self, event: Event<M>) -> Result<(), Error> {
        self.core.handle(self.now, event)?;
        self.core.idle();
        self.tasks.extend(self.core.take_tasks());
        Ok(())
    }
}

impl<R, M> fmt::Debug for TestRoom<R, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TestRoom").field("now", &self.now).finish_non_exhaustive()
    }
}

struct Player {
    client: Endpoint,
    server: Endpoint,
    recorder: Recorder,
}

/// One end of a player's stream, with its own codec if the format has one.
struct Endpoint {
    format: Format,
    deframer: Deframer,
}

impl Endpoint {
    fn new(format: &Format) -> Self {
        let format = format.for_session();
        Self { deframer: Deframer::new(format.clone()), format }
    }

    /// What the other end makes of a packet from this one.
    fn carry(&self, packet: Framed, to: &mut Self) -> Result<Vec<Packet>, Error> {
        let deframed = to.deframer.push(self.format.encipher(Message::new(packet.frames, packet.bytes.into()))?);
        deframed.skipped.or(deframed.fault).map_or_else(|| Ok(deframed.batch.into_packets().collect()), Err)
    }
}

/// A session that keeps what it is given.
#[derive(Clone, Default)]
struct Recorder(Arc<Mutex<Recording>>);

#[derive(Default)]
struct Recording {
    packets: Vec<Framed>,
    error: Option<Error>,
}

impl Session for Recorder {
    fn defer(&self, packet: &Framed) -> Result<(), Error> {
        self.0.lock().packets.push(packet.clone());
        Ok(())
    }

    fn release(&self) {}

    fn close(self: Box<Self>, error: Option<Error>) {
        self.0.lock().error = error;
    }
}
