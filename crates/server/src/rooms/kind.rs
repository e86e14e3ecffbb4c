//! How the rooms of one kind are made and run.

use std::{fmt, time::Duration};

use tickwire_proto::Format;

use super::Room;

type Factory = Box<dyn Fn(&str) -> Box<dyn Room> + Send + Sync>;

/// A way to make rooms, and the settings that they share.
#[must_use]
pub struct RoomKind {
    pub(crate) create: Factory,
    pub(crate) format: Format,
    pub(crate) seats: usize,
    pub(crate) tick_interval: Option<Duration>,
    pub(crate) broadcast_window: Duration,
}

impl RoomKind {
    /// How many players fit in a room, unless [`seats`](Self::seats) says otherwise.
    pub const DEFAULT_SEATS: usize = 50;

    /// How long a broadcast may wait, unless [`broadcast_window`](Self::broadcast_window) says otherwise.
    pub const DEFAULT_BROADCAST_WINDOW: Duration = Duration::from_millis(15);

    /// `create` gets the name of each new room. By default a room has 50 seats, speaks the short
    /// format and does not tick.
    pub fn new<R: Room>(create: impl Fn(&str) -> R + Send + Sync + 'static) -> Self {
        Self {
            create: Box::new(move |name| Box::new(create(name))),
            format: Format::short(),
            seats: Self::DEFAULT_SEATS,
            tick_interval: None,
            broadcast_window: Self::DEFAULT_BROADCAST_WINDOW,
        }
    }

    /// Sets the wire format, described as the clients describe it: a room receives its send header.
    pub fn format(mut self, format: Format) -> Self {
        self.format = format.mirrored();
        self
    }

    /// Sets how many players fit in a room. One more is refused with `ROOM_FULL`.
    ///
    /// # Panics
    ///
    /// If `seats` is zero.
    #[track_caller]
    pub fn seats(mut self, seats: usize) -> Self {
        assert!(seats > 0, "a room needs at least one seat");
        self.seats = seats;
        self
    }

    /// Has [`Room::tick`] called at this interval.
    ///
    /// # Panics
    ///
    /// If `interval` is zero.
    #[track_caller]
    pub fn tick_every(mut self, interval: Duration) -> Self {
        assert!(!interval.is_zero(), "the tick interval must be above zero");
        self.tick_interval = Some(interval);
        self
    }

    /// Sets how long a broadcast may wait for others to share its write, which is most of its cost. One
    /// that follows a pause of this length leaves at once, as do those of a tick. Zero turns waiting off.
    ///
    /// # Panics
    ///
    /// If `window` is over a minute.
    #[track_caller]
    pub fn broadcast_window(mut self, window: Duration) -> Self {
        assert!(window <= Duration::from_secs(60), "the broadcast window must be at most a minute");
        self.broadcast_window = window;
        self
    }
}

impl fmt::Debug for RoomKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RoomKind")
            .field("seats", &self.seats)
            .field("tick_interval", &self.tick_interval)
            .field("broadcast_window", &self.broadcast_window)
            .finish_non_exhaustive()
    }
}
