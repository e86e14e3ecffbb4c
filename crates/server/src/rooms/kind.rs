//! How the rooms of one kind are made and run.

use std::{any::TypeId, fmt, time::Duration};

use futures_util::future::BoxFuture;
use tickwire_proto::{Error, ErrorCode, Format};
use tickwire_room::{Room, internal::Settings};

use super::{address::Address, driver, listing::Offer, mailbox::Mailbox, opening::Opening, query::Query, relay::Relay};
use crate::{Limits, lobby::Rules, session::Rates};

/// Makes a room, and returns its whole life.
pub(crate) type Runner = Box<dyn for<'a> Fn(Opening<'a>, Settings) -> BoxFuture<'a, ()> + Send + Sync>;

/// A way to make rooms, and the settings that they share.
#[must_use]
pub struct RoomKind {
    runner: Runner,
    pub(crate) format: Format,
    pub(crate) seats: usize,
    /// `None` if the rooms have no protocol, and are joined by their address.
    pub(crate) lobby: Option<Rules>,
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

    pub(crate) fn rates(&self, limits: &Limits) -> Rates {
        let ceiling = if self.is_relay { Relay::MAX_BYTE_RATE } else { usize::MAX };
        let bytes = self.max_byte_rate.unwrap_or(limits.max_byte_rate.min(ceiling));
        Rates { packets: limits.max_packet_rate, bytes }
    }

    /// Checks that `query` speaks this kind's protocol, and asks for what it allows.
    pub(crate) fn check(&self, query: &Query) -> Result<(), Error> {
        let (code, why) = match (self.lobby, &query.request) {
            (None, Some(_)) => (ErrorCode::BadRoom, "rooms of this kind have no protocol: use a Client"),
            (Some(_), None) => (ErrorCode::BadRoom, "rooms of this kind have a protocol: use a Lobby"),
            (Some(rules), Some(request)) if request.fingerprint != rules.fingerprint => {
                (ErrorCode::Outdated, "the server declares another protocol: reload the page")
            }
            (Some(rules), Some(request)) if request.may_create && !rules.create_on_join => {
                (ErrorCode::BadRoom, "a join makes no room of this kind, unless it has createOnJoin")
            }
            _ => return Ok(()),
        };
        Err(Error::new(code, why))
    }

    /// What the room at `address` starts by offering, if `query` makes it.
    pub(crate) fn first_offer(&self, address: &Address, query: Option<&Query>) -> Offer {
        match query.and_then(|query| query.request.as_ref()) {
            Some(request) => Offer { is_public: request.is_public, meta: request.meta.clone(), ..Offer::default() },
            None => {
                Offer { is_public: self.lobby.is_none() && (self.is_public || address.is_match()), ..Offer::default() }
            }
        }
    }

    pub(super) async fn run(&self, opening: Opening<'_>) {
        let Self { tick_interval, broadcast_window, .. } = *self;
        (self.runner)(opening, Settings { format: self.format.clone(), tick_interval, broadcast_window }).await;
    }

    fn build<R: Room<M>, M: Send + 'static>(
        create: impl Fn(&str) -> R + Send + Sync + 'static,
        mailbox: Option<Mailbox<M>>,
    ) -> Self {
        let runner: Runner = Box::new(move |Opening { tenancy, queue, .. }, settings| {
            let letters = mailbox.as_ref().map(|mailbox| mailbox.subscribe(tenancy.name()));
            Box::pin(driver::run(create(tenancy.name()), settings, queue, letters))
        });
        Self { is_relay: TypeId::of::<R>() == TypeId::of::<Relay>(), ..Self::with_runner(runner) }
    }

    pub(crate) fn with_runner(runner: Runner) -> Self {
        Self {
            runner,
            lobby: None,
            format: Format::short(),
            seats: Self::DEFAULT_SEATS,
            tick_interval: None,
            broadcast_window: Self::DEFAULT_BROADCAST_WINDOW,
            is_public: false,
            max_byte_rate: None,
            is_relay: false,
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
