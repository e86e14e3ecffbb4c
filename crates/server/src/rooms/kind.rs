//! How the rooms of one kind are made and run.

use std::{any::TypeId, fmt, time::Duration};

use futures_util::future::BoxFuture;
use tickwire_proto::Format;
use tickwire_room::{Room, internal::Settings};

use super::{address::Address, driver, event_queue::EventQueue, mailbox::Mailbox, relay::Relay};
use crate::Limits;

/// Makes the room of a name, and returns its whole life.
type Runner = Box<dyn Fn(&str, Settings, EventQueue) -> BoxFuture<'static, ()> + Send + Sync>;

/// A way to make rooms, and the settings that they share.
#[must_use]
pub struct RoomKind {
    runner: Runner,
    pub(crate) format: Format,
    pub(super) seats: usize,
    tick_interval: Option<Duration>,
    broadcast_window: Duration,
    is_public: bool,
    max_byte_rate: Option<usize>,
    is_relay: bool,
}

impl RoomKind {
    /// How many players fit in a room, unless [`seats`](Self::seats) says otherwise.
    pub const DEFAULT_SEATS: usize = 50;

    /// How long a broadcast may wait, unless [`broadcast_window`](Self::broadcast_window) says otherwise.
    pub const DEFAULT_BROADCAST_WINDOW: Duration = Duration::from_millis(15);

    /// `create` gets the name of each new room. By default a room has 50 seats, speaks the short
    /// format, does not tick, and is not [public](Self::public).
    pub fn new<R: Room<M>, M: Send + 'static>(create: impl Fn(&str) -> R + Send + Sync + 'static) -> Self {
        Self::build(create, None)
    }

    /// [`new`](Self::new), with a [`Mailbox`] through which other code sends these rooms messages.
    pub fn with_mailbox<R: Room<M>, M: Send + 'static>(
        create: impl Fn(&str) -> R + Send + Sync + 'static,
    ) -> (Self, Mailbox<M>) {
        let mailbox = Mailbox::new();
        (Self::build(create, Some(mailbox.clone())), mailbox)
    }

    /// Sets whether rooms that players named are matched and listed, as those that matchmaking made always are. If
    /// so, anyone who is admitted to `/rooms/KIND` can be seated in any of them, and the admission hook sees no room.
    pub fn public(mut self, is_public: bool) -> Self {
        self.is_public = is_public;
        self
    }

    /// Sets the wire format, described as the clients describe it: a room receives its send header. A
    /// [`Codec`](crate::Codec) is the server's own: it decodes what clients send, and encodes what they receive.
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
    /// that follows a pause of this length leaves at once, as do those of a tick, and those of a room of up to four
    /// players. Zero turns waiting off.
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

    /// Sets how many bytes a second one player may send to these rooms, in place of [`Limits::max_byte_rate`] and
    /// [`Relay::MAX_BYTE_RATE`].
    ///
    /// # Panics
    ///
    /// If `rate` is zero.
    #[track_caller]
    pub fn max_byte_rate(mut self, rate: usize) -> Self {
        assert!(rate > 0, "max_byte_rate must be above zero");
        self.max_byte_rate = Some(rate);
        self
    }

    pub(crate) fn byte_rate(&self, limits: &Limits) -> usize {
        let ceiling = if self.is_relay { Relay::MAX_BYTE_RATE } else { usize::MAX };
        self.max_byte_rate.unwrap_or(limits.max_byte_rate.min(ceiling))
    }

    /// Whether strangers may find the room at `address`.
    pub(super) fn shows(&self, address: &Address) -> bool {
        self.is_public || address.is_match()
    }

    pub(super) async fn run(&self, name: &str, queue: EventQueue) {
        let Self { tick_interval, broadcast_window, .. } = *self;
        (self.runner)(name, Settings { format: self.format.clone(), tick_interval, broadcast_window }, queue).await;
    }

    fn build<R: Room<M>, M: Send + 'static>(
        create: impl Fn(&str) -> R + Send + Sync + 'static,
        mailbox: Option<Mailbox<M>>,
    ) -> Self {
        Self {
            runner: Box::new(move |name, settings, queue| {
                let letters = mailbox.as_ref().map(|mailbox| mailbox.subscribe(name));
                Box::pin(driver::run(create(name), settings, queue, letters))
            }),
            format: Format::short(),
            seats: Self::DEFAULT_SEATS,
            tick_interval: None,
            broadcast_window: Self::DEFAULT_BROADCAST_WINDOW,
            is_public: false,
            max_byte_rate: None,
            is_relay: TypeId::of::<R>() == TypeId::of::<Relay>(),
        }
    }
}

impl fmt::Debug for RoomKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RoomKind")
            .field("seats", &self.seats)
            .field("tick_interval", &self.tick_interval)
            .field("broadcast_window", &self.broadcast_window)
            .field("is_public", &self.is_public)
            .finish_non_exhaustive()
    }
}
