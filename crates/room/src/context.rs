//! What a room can do.

use std::{fmt, time::Duration};

use futures_util::future::BoxFuture;
use rand::{Rng, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha12Rng;
use sync_wrapper::SyncWrapper;
use tickwire_proto::{Cmd, Error, ErrorCode, Format, Writer};

use crate::{PlayerId, framed::Framed, seats::Seats, timers::Timers};

const MAX_TASKS: usize = 1024;
/// So that a timer which restarts itself lets time pass.
const SHORTEST_DELAY: Duration = Duration::from_millis(1);

/// A room's players and the means to reach them, with its clock, timers, tasks and random source. `M` is the type of
/// the room's [messages](crate::Room::message).
///
/// Sending never waits. It fails only if the packet cannot be encoded, and then nobody gets it. A
/// player who is too far behind to take a packet is dropped with `TOO_SLOW`.
///
/// In a room of more than four, broadcasts and multicasts are gathered for the kind's `broadcast_window`. A packet
/// sent to one player leaves as soon as the room has handled the message at hand, and takes along what was waiting for
/// them, so the order always holds.
pub struct Context<M = ()> {
    format: Format,
    random: ChaCha12Rng,
    pub(crate) now: Duration,
    pub(crate) seats: Seats,
    pub(crate) timers: Timers<M>,
    /// Spawned, and not yet taken by the driver.
    pub(crate) new_tasks: SyncWrapper<Vec<BoxFuture<'static, M>>>,
    /// Spawned, and not yet done.
    pub(crate) task_count: usize,
}

impl<M> Context<M> {
    /// The server's time in milliseconds, to stamp snapshots with. It is the clock that a resuming client's pings
    /// read. It never runs backwards, and stands still while one of the room's methods runs.
    pub fn now(&self) -> f64 {
        self.now.as_nanos() as f64 / 1e6
    }

    /// The players in the room, in the order of their ids.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.seats.players()
    }

    /// What the admission hook returned for a player, from their `join` to the end of their `leave`.
    /// `None` if the server has no hook.
    pub fn identity(&self, player: PlayerId) -> Option<&str> {
        self.seats.identity(player)
    }

    /// Whether a seated player is [away](crate::Room::away).
    pub fn is_away(&self, player: PlayerId) -> bool {
        self.seats.is_away(player)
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
        let packet = Framed::encode(&self.format, cmd.into(), header, fill)?;
        self.seats.send(to, &packet);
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
        let packet = Framed::encode(&self.format, cmd.into(), header, fill)?;
        self.seats.multicast(to, &packet);
        Ok(())
    }

    /// Sends a packet, encoded once, to every player.
    pub fn broadcast(
        &mut self,
        cmd: impl Into<Cmd>,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        let packet = Framed::encode(&self.format, cmd.into(), &[], fill)?;
        self.seats.broadcast(None, &packet);
        Ok(())
    }

    /// Sends a packet, encoded once, to every player but one.
    pub fn broadcast_except(
        &mut self,
        except: PlayerId,
        cmd: impl Into<Cmd>,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<(), Error> {
        let packet = Framed::encode(&self.format, cmd.into(), &[], fill)?;
        self.seats.broadcast(Some(except), &packet);
        Ok(())
    }

    /// Disconnects a player with `KICKED`, after the packets already sent to them. The reason is
    /// cut to what a WebSocket close can hold. [`Room::leave`](crate::Room::leave) runs once the
    /// current method has returned.
    pub fn kick(&mut self, player: PlayerId, reason: &str) {
        self.seats.remove(player, Some(Error::new(ErrorCode::Kicked, reason)));
    }

    /// Has `message` come to [`Room::message`](crate::Room::message) after `delay`, or after 1 ms if that is longer.
    /// It replaces a running timer of the same name. Timers end when the last player has left.
    ///
    /// It fails with `QUEUE_FULL` if 100,000 others are running.
    pub fn start_timer(&mut self, name: &str, delay: Duration, message: M) -> Result<(), Error> {
        self.timers.start(name, self.now.saturating_add(delay.max(SHORTEST_DELAY)), message)
    }

    /// Stops a timer, if it is running. Its message never comes, even if it was due.
    pub fn cancel_timer(&mut self, name: &str) {
        self.timers.cancel(name);
    }

    /// The time left on a timer, if it is running.
    pub fn time_left(&self, name: &str) -> Option<Duration> {
        self.timers.due(name).map(|due| due.saturating_sub(self.now))
    }

    /// Runs `task` beside the room, and has its result come to [`Room::message`](crate::Room::message). A closing
    /// room waits a while for its tasks, so `leave` can start one. A panic in it fails the room.
    ///
    /// It fails with `QUEUE_FULL` if 1,024 others are running.
    pub fn spawn(&mut self, task: impl Future<Output = M> + Send + 'static) -> Result<(), Error> {
        if self.task_count == MAX_TASKS {
            return Err(Error::new(ErrorCode::QueueFull, format!("the room has its limit of {MAX_TASKS} tasks")));
        }
        self.task_count += 1;
        self.new_tasks.get_mut().push(Box::pin(task));
        Ok(())
    }

    /// A number from 0 up to, but not including, 1. On a server, players cannot predict it from earlier ones. In a
    /// [`TestRoom`](crate::TestRoom), it follows from the seed.
    pub fn random(&mut self) -> f64 {
        self.random.random()
    }

    /// A whole number from 0 up to, but not including, `limit`, from the same source.
    ///
    /// # Panics
    ///
    /// If `limit` is zero.
    #[track_caller]
    pub fn random_below(&mut self, limit: usize) -> usize {
        self.random.random_range(0..limit)
    }

    /// Puts `items` in a random order, from the same source.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.random);
    }

    pub(crate) fn new(format: Format, seed: [u8; 32], now: Duration) -> Self {
        Self {
            format,
            random: ChaCha12Rng::from_seed(seed),
            now,
            seats: Seats::default(),
            timers: Timers::new(),
            new_tasks: SyncWrapper::default(),
            task_count: 0,
        }
    }
}

impl<M> fmt::Debug for Context<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("players", &Vec::from_iter(self.players())).finish_non_exhaustive()
    }
}
