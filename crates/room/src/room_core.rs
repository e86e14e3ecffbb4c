//! The state machine that turns events into calls of a game's [`Room`].

use std::time::Duration;

use futures_util::future::BoxFuture;
use tickwire_proto::{Error, ErrorCode, Format, Packet};

use crate::{Context, PlayerId, Room, event::Event, ticker::Ticker};

/// Up to this many players, broadcasts do not wait for the window. So few seldom send twice within one, so waiting
/// would delay their packets and save hardly a write.
const SMALL_ROOM: usize = 4;

/// What the rooms of one kind share.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The format as the room speaks it, which mirrors the clients'.
    pub format: Format,
    /// The time between ticks, above zero.
    pub tick_interval: Option<Duration>,
    /// How long a broadcast may wait for others to share its write.
    pub broadcast_window: Duration,
}

/// One room. Times are durations since an origin that the driver chooses, and that [`Context::now`] counts from.
///
/// A driver awaits [`open`](Self::open) and calls [`start`](Self::start). It then passes on each event, starts the
/// [tasks](Self::take_tasks), calls [`idle`](Self::idle) when no more events are ready, and sends a `Timeout` at the
/// [`deadline`](Self::deadline). After a `Close`, it gives the tasks time to finish and awaits [`close`](Self::close).
pub struct RoomCore<R, M> {
    room: R,
    cx: Context<M>,
    phase: Phase,
    settings: Settings,
    ticker: Option<Ticker>,
    /// When the waiting broadcasts leave, if there are any.
    window_end: Option<Duration>,
    /// From then on the room counts as quiet, and a broadcast has no others to wait for.
    quiet_from: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Opening,
    Open,
    Closing,
    /// Closed or failed. None of the game's code runs again.
    Ended,
}

/// What the players of a failed room are told. The cause is for the server's log.
pub fn room_failed() -> Error {
    Error::new(ErrorCode::RoomFailed, "the room stopped because of a fault in the server")
}

impl<R: Room<M>, M> RoomCore<R, M> {
    /// A room that has yet to open.
    pub fn new(room: R, settings: Settings, seed: [u8; 32], now: Duration) -> Self {
        // A codec of its own, so that rooms neither wait for each other nor share a failure.
        let cx = Context::new(settings.format.for_session(), seed, now);
        Self { room, cx, phase: Phase::Opening, settings, ticker: None, window_end: None, quiet_from: now }
    }

    /// The game's own state.
    pub fn room(&self) -> &R {
        &self.room
    }

    /// Runs the game's `open`. An error ends the room.
    pub async fn open(&mut self) -> Result<(), Error> {
        self.room.open(&mut self.cx).await.inspect_err(|_| self.fail())
    }

    /// Starts the clock of a room that has opened.
    pub fn start(&mut self, now: Duration) {
        if self.phase == Phase::Opening {
            self.phase = Phase::Open;
            self.cx.timers.postpone(now.saturating_sub(self.cx.now));
            self.cx.now = self.cx.now.max(now);
            self.ticker = self.settings.tick_interval.map(|interval| Ticker::new(interval, self.cx.now));
        }
    }

    /// Takes one event. An error is the game's, and has [failed](Self::fail) the room.
    pub fn handle(&mut self, now: Duration, event: Event<M>) -> Result<(), Error> {
        self.cx.now = self.cx.now.max(now);
        self.dispatch(event).and_then(|()| self.report_departures()).inspect_err(|_| self.fail())?;
        self.cx.seats.release_sends();
        self.open_window();
        Ok(())
    }

    /// Says that no more events are ready, so that broadcasts have nothing to wait for but the window.
    pub fn idle(&mut self) {
        if self.cx.players().len() <= SMALL_ROOM || self.has_window_ended() {
            self.release_broadcasts();
        }
    }

    /// Lets the waiting broadcasts go now, as after a tick.
    pub fn release_broadcasts(&mut self) {
        if self.cx.seats.has_broadcasts() {
            self.cx.seats.release_broadcasts();
            (self.window_end, self.quiet_from) = (None, self.cx.now + self.settings.broadcast_window);
        }
    }

    /// When the room next needs an [`Event::Timeout`]. Any other call may change it.
    pub fn deadline(&self) -> Option<Duration> {
        let tick = self.ticker.as_ref().map(|ticker| ticker.deadline);
        [self.cx.timers.deadline(), tick, self.window_end]
            .into_iter()
            .flatten()
            .min()
            .filter(|_| self.phase == Phase::Open)
    }

    /// The tasks spawned since the last call. The driver runs each, and returns its result as [`Event::TaskDone`].
    pub fn take_tasks(&mut self) -> Vec<BoxFuture<'static, M>> {
        std::mem::take(self.cx.new_tasks.get_mut())
    }

    /// Runs the game's `close`, once, if the room is closing and has not failed.
    pub async fn close(&mut self) -> Result<(), Error> {
        if self.phase != Phase::Closing {
            return Ok(());
        }
        self.phase = Phase::Ended;
        self.room.close().await
    }

    /// Ends the room and all its sessions without running the game's code, as after a panic in it.
    pub fn fail(&mut self) {
        self.phase = Phase::Ended;
        self.cx.seats.remove_all(&room_failed());
        while self.cx.seats.next_departed().is_some() {}
    }

    fn dispatch(&mut self, event: Event<M>) -> Result<(), Error> {
        match event {
            Event::TaskDone(message) if self.phase != Phase::Ended => {
                self.cx.task_count -= 1;
                self.room.message(&mut self.cx, message)?;
            }
            Event::Join { session, .. } | Event::Attach(_, session) if self.phase != Phase::Open => {
                session.close(Some(Error::new(ErrorCode::RoomFailed, "the room is not open")));
            }
            _ if self.phase != Phase::Open => {}
            Event::Join { player, identity, session } => {
                self.cx.seats.add(player, identity, session);
                self.call_for(player, R::join);
            }
            Event::Packets(player, packets) => packets.iter().try_for_each(|packet| self.packet(player, packet))?,
            Event::Away(player) => self.set_away(player, true),
            Event::Back(player) => self.set_away(player, false),
            Event::Detach(player, error) => {
                self.cx.seats.detach(player, error);
                self.set_away(player, true);
            }
            Event::Attach(player, session) => {
                self.cx.seats.attach(player, session);
                self.set_away(player, false);
            }
            Event::Leave(player, error) => self.cx.seats.remove(player, error),
            Event::Message(message) | Event::TaskDone(message) => self.room.message(&mut self.cx, message)?,
            Event::Timeout => self.timeout()?,
            Event::Close(error) => {
                self.phase = Phase::Closing;
                self.cx.seats.remove_all(&error);
            }
        }
        Ok(())
    }

    /// Calls one of the methods whose error drops the player.
    fn call_for(
        &mut self,
        player: PlayerId,
        method: impl FnOnce(&mut R, &mut Context<M>, PlayerId) -> Result<(), Error>,
    ) {
        if let Err(error) = method(&mut self.room, &mut self.cx, player) {
            self.cx.seats.remove(player, Some(error));
        }
    }

    fn packet(&mut self, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        if self.cx.seats.has_session(player) {
            self.call_for(player, |room, cx, player| room.packet(cx, player, packet).map_err(blame_packet));
        }
        self.report_departures()
    }

    fn set_away(&mut self, player: PlayerId, is_away: bool) {
        if self.cx.seats.set_away(player, is_away) {
            self.call_for(player, if is_away { R::away } else { R::back });
        }
    }

    fn timeout(&mut self) -> Result<(), Error> {
        let now = self.cx.now;
        while let Some(message) = self.cx.timers.pop_due(now) {
            self.room.message(&mut self.cx, message)?;
            self.report_departures()?;
        }
        let tick = self.ticker.as_mut().and_then(|ticker| ticker.tick(now));
        if let Some(elapsed) = tick {
            self.room.tick(&mut self.cx, elapsed)?;
            self.report_departures()?;
        }
        if tick.is_some() || self.has_window_ended() {
            self.release_broadcasts();
        }
        Ok(())
    }

    /// A `leave` can drop further players, who join the same queue.
    fn report_departures(&mut self) -> Result<(), Error> {
        while let Some(player) = self.cx.seats.next_departed() {
            self.room.leave(&mut self.cx, player)?;
            self.cx.seats.forget(player);
        }
        Ok(())
    }

    /// The window counts from the first broadcast that waits, so that each write carries as many as it may.
    fn open_window(&mut self) {
        if self.window_end.is_none() && self.cx.seats.has_broadcasts() {
            let now = self.cx.now;
            self.window_end = Some(if now >= self.quiet_from { now } else { now + self.settings.broadcast_window });
        }
    }

    fn has_window_ended(&self) -> bool {
        self.window_end.is_some_and(|end| end <= self.cx.now)
    }
}

/// A failed read has no close code of its own, and would otherwise look like a fault in the server.
fn blame_packet(error: Error) -> Error {
    match error.code() {
        ErrorCode::ReadPastEnd | ErrorCode::BadString => Error::new(ErrorCode::BadMessage, error),
        _ => error,
    }
}
