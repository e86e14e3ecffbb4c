//! Feeds a netcode [`Clock`] from a client's pings.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use tickwire_netcode::Clock;
use tickwire_proto::{Error, Pong, Result, State, error};

use super::{Client, Guard};
use crate::browser::now as local_time;

/// The server's time, from [`Client::server_clock`]. All times are in milliseconds.
///
/// It pings until it is dropped, and does not keep the client alive. While the client is not open, it runs on with
/// what it knows.
#[must_use = "dropping the clock stops its pings"]
pub struct ServerClock {
    pinger: Rc<Pinger>,
    _listeners: [Guard; 3],
}

impl ServerClock {
    /// The server's time, which never runs backwards within a session; `None` before the session's first answer.
    pub fn now(&self) -> Option<f64> {
        self.pinger.clock.borrow_mut().now(local_time()).expect("performance.now() is a finite number")
    }

    /// Server time minus `performance.now()`; `None` before the session's first answer.
    pub fn offset(&self) -> Option<f64> {
        self.pinger.clock.borrow().offset()
    }

    /// The median of the latest 16 round trips; `None` before the session's first answer.
    pub fn round_trip(&self) -> Option<f64> {
        self.pinger.clock.borrow().round_trip()
    }
}

impl fmt::Debug for ServerClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerClock").field("offset", &self.offset()).finish_non_exhaustive()
    }
}

impl Client {
    /// A clock that pings by itself whenever this client is open. Fails with `BAD_ARGUMENT` unless the client has
    /// [`resume`](crate::Options::resume).
    ///
    /// With manual dispatch, it learns of openings and answers when the game pumps or polls. An answer is timed as it
    /// arrives, so that wait costs no accuracy.
    pub fn server_clock(&self) -> Result<ServerClock> {
        if self.is_destroyed() {
            return Err(Error::destroyed());
        }
        if !self.driver.resumes() {
            return Err(error!(BadArgument, "a server clock needs resume; without it, feed a netcode::Clock samples"));
        }
        let pinger = Rc::new(Pinger::default());
        let [on_pong, on_open, on_close] = std::array::from_fn(|_| Rc::clone(&pinger));
        let listeners = [
            self.on_pong(move |client, pong| on_pong.answered(client, pong)),
            self.on_open(move |client| on_open.opened(client)),
            self.on_close(move |_, _| on_close.closed()),
        ];
        pinger.ping(self);
        Ok(ServerClock { pinger, _listeners: listeners })
    }
}

#[derive(Default)]
struct Pinger {
    clock: RefCell<Clock>,
    next_ping: Cell<Option<Timeout>>,
    session_ended: Cell<bool>,
}

impl Pinger {
    fn ping(self: &Rc<Self>, client: &Client) {
        if client.state() != State::Open {
            return;
        }
        let (pinger, driver) = (Rc::downgrade(self), Rc::downgrade(&client.driver));
        let wait = self.clock.borrow_mut().next_ping();
        self.next_ping.set(Some(Timeout::new(wait as u32, move || {
            if let (Some(pinger), Some(driver)) = (pinger.upgrade(), driver.upgrade()) {
                pinger.ping(&Client { driver });
            }
        })));
        // Last, since it can run the game's code, which may close the client or read the clock.
        client.ping();
    }

    fn answered(&self, client: &Client, pong: &Pong) {
        let added = self.clock.borrow_mut().add_sample(pong.sent_at, pong.server_time, pong.received_at);
        if let Err(cause) = added {
            let warning = error!(BadMessage, "skipped an answer to a ping: {}", cause.to_string());
            client.driver.warn(warning);
        }
    }

    fn opened(self: &Rc<Self>, client: &Client) {
        // A new session may be with another room or server, whose time has nothing to do with the last one's.
        if self.session_ended.take() {
            self.clock.take();
        }
        self.clock.borrow_mut().hurry();
        self.ping(client);
    }

    fn closed(&self) {
        self.session_ended.set(true);
        self.next_ping.set(None);
    }
}
