//! The task that runs one room: it feeds the game's code events and ticks, one at a time.

use std::{future, pin::pin, sync::Arc, time::Duration};

use tickwire_proto::{Error, ErrorCode, Packet};
use tokio::{
    sync::mpsc,
    time::{self, Instant, Interval, MissedTickBehavior},
};
use tracing::error;

use super::{Context, PlayerId, Room, RoomKind, player::Player};
use crate::session::Ending;

/// What a player's session, or the directory, tells a room.
pub(crate) enum Event {
    Join {
        id: PlayerId,
        player: Box<Player>,
        identity: Option<String>,
    },
    Packets(PlayerId, Vec<Packet>),
    Leave(PlayerId, Ending),
    /// Another node of the cluster owns this room's name.
    Evict,
}

/// Runs a room until the directory and every session have let go of it, or until it fails.
pub(crate) async fn run(kind: Arc<RoomKind>, name: String, mut events: mpsc::Receiver<Event>) {
    let mut host = Host { room: (kind.create)(&name), cx: Context::new(kind.format.clone()) };
    let mut ticker = kind.tick_interval.map(Ticker::new);
    // Ends when broadcasts may next leave.
    let mut window = pin!(time::sleep(Duration::ZERO));
    loop {
        let (outcome, may_release) = tokio::select! {
            event = events.recv() => match event {
                Some(event) => (host.handle(event), events.is_empty() && Instant::now() >= window.deadline()),
                None => return,
            },
            elapsed = next_tick(&mut ticker) => (host.tick(elapsed), true),
            () = &mut window, if host.cx.has_broadcasts() => (Ok(()), true),
        };
        if let Err(error) = outcome {
            error!(cause = ?error.to_string(), "the room failed");
            return;
        }
        host.cx.release_sends();
        if may_release && host.cx.has_broadcasts() {
            host.cx.release_broadcasts();
            window.as_mut().reset(Instant::now() + kind.broadcast_window);
        }
    }
}

struct Host {
    room: Box<dyn Room>,
    cx: Context,
}

impl Host {
    fn handle(&mut self, event: Event) -> Result<(), Error> {
        match event {
            Event::Join { id, player, identity } => {
                self.cx.add(id, *player, identity);
                let outcome = self.room.join(&mut self.cx, id);
                self.settle(id, outcome.map_err(Ending::Dropped))
            }
            Event::Packets(id, packets) => packets.iter().try_for_each(|packet| self.packet(id, packet)),
            Event::Leave(id, ending) => self.settle(id, Err(ending)),
            Event::Evict => self.evict(),
        }
    }

    fn packet(&mut self, id: PlayerId, packet: &Packet) -> Result<(), Error> {
        // It may have been on its way when its sender was dropped.
        if !self.cx.contains(id) {
            return Ok(());
        }
        let outcome = self.room.packet(&mut self.cx, id, packet);
        self.settle(id, outcome.map_err(blame_packet).map_err(Ending::Dropped))
    }

    /// Drops the player if the outcome says so.
    fn settle(&mut self, id: PlayerId, outcome: Result<(), Ending>) -> Result<(), Error> {
        if let Err(ending) = outcome {
            self.cx.remove(id, ending);
        }
        self.report_departures()
    }

    fn evict(&mut self) -> Result<(), Error> {
        for id in self.cx.players().collect::<Vec<_>>() {
            let lost =
                Error::new(ErrorCode::RoomFailed, "the room's node was out of reach, and another has taken its name");
            self.cx.remove(id, lost.into());
        }
        self.report_departures()
    }

    fn tick(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.room.tick(&mut self.cx, elapsed)?;
        self.report_departures()
    }

    /// A `leave` can drop further players, who join the same queue.
    fn report_departures(&mut self) -> Result<(), Error> {
        while let Some(id) = self.cx.next_departed() {
            self.room.leave(&mut self.cx, id)?;
            self.cx.forget(id);
        }
        Ok(())
    }
}

/// A failed read has no close code of its own, and would otherwise look like a fault in the server.
fn blame_packet(error: Error) -> Error {
    match error.code() {
        ErrorCode::ReadPastEnd | ErrorCode::BadString => Error::new(ErrorCode::BadMessage, error),
        _ => error,
    }
}

struct Ticker {
    interval: Interval,
    previous: Instant,
}

impl Ticker {
    fn new(period: Duration) -> Self {
        let previous = Instant::now();
        let mut interval = time::interval_at(previous + period, period);
        interval.set_missed_tick_behavior(MissedTickBehavior::Skip);
        Self { interval, previous }
    }
}

/// Waits for a tick and gives the time since the one before; without a ticker, waits for ever.
async fn next_tick(ticker: &mut Option<Ticker>) -> Duration {
    let Some(ticker) = ticker else {
        return future::pending().await;
    };
    ticker.interval.tick().await;
    let now = Instant::now();
    now - std::mem::replace(&mut ticker.previous, now)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn missed_ticks_are_skipped_but_their_time_is_counted() {
        let mut ticker = Some(Ticker::new(Duration::from_millis(50)));
        assert_eq!(next_tick(&mut ticker).await.as_millis(), 50);
        time::advance(Duration::from_millis(170)).await;
        assert_eq!(next_tick(&mut ticker).await.as_millis(), 170);
        assert_eq!(next_tick(&mut ticker).await.as_millis(), 30);
    }
}
