//! Hands the game its packets, replies and events.

use super::{Driver, Game, Platform};
use crate::client::Event;
use crate::config::Millis;
use crate::router::Step;
use crate::{Packet, error};

/// How much one round of dispatch may do.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// It stops after this many packets.
    pub packets: usize,
    /// It stops after the packet during which this much time runs out.
    pub millis: Option<Millis>,
}

impl Budget {
    /// No limit.
    pub const ALL: Self = Self { packets: usize::MAX, millis: None };
    /// Only what the login hook waits for.
    pub(super) const NONE: Self = Self { packets: 0, millis: None };
}

/// What a game that polls gets.
#[derive(Debug)]
pub enum Polled {
    /// A packet that no function wants.
    Packet(Packet),
    /// An event, which the listeners have had.
    Event(Event),
}

impl<G: Game> Driver<G> {
    /// Dispatches within `budget`, and returns how many packets that was; none from inside a handler.
    pub fn dispatch(&self, budget: Budget) -> usize {
        if self.is_busy.get() || self.is_dispatching.replace(true) {
            return 0;
        }
        let end = budget.millis.map(|millis| self.platform.now() + millis);
        let first = self.router().dispatched();
        loop {
            let count = self.router().dispatched().wrapping_sub(first);
            let mut allowed = budget.packets - count;
            // The clock is read between packets, but only after the first, so that every pump gets somewhere.
            if let Some(end) = end {
                allowed = allowed.min(usize::from(count == 0 || self.platform.now() < end));
            }
            match self.step(allowed) {
                Some(Some(Polled::Packet(packet))) => {
                    let cmd = packet.cmd();
                    self.emit_warning(&error!(UnknownCommand, "nothing handles command {cmd}").about(cmd));
                }
                Some(_) => {}
                None => {
                    self.is_dispatching.set(false);
                    return count;
                }
            }
        }
    }

    /// Dispatches up to the next event, or the next packet that no function wants, and returns that.
    pub fn poll(&self) -> Option<Polled> {
        if self.is_busy.get() || self.is_dispatching.replace(true) {
            return None;
        }
        let polled = std::iter::from_fn(|| self.step(usize::MAX)).flatten().next();
        self.is_dispatching.set(false);
        polled
    }

    /// Takes one step if there is any, and returns what is in it for a game that polls.
    fn step(&self, max_packets: usize) -> Option<Option<Polled>> {
        if self.settle_reply() {
            return Some(None);
        }
        if max_packets == 0 || self.connection().is_destroyed() {
            return None;
        }
        let step = self.router().poll_step(max_packets)?;
        match step {
            Step::Run(run) => {
                let last = G::deliver(self, &run);
                self.router().finish_run(run, last);
            }
            Step::Tap(packet, handler) => self.game.tap(&packet, handler),
            Step::Event(event) => {
                G::emit(self, &event);
                return Some(Some(Polled::Event(event)));
            }
            Step::Unhandled(packet) if !self.connection().is_heartbeat_reply(packet.cmd()) => {
                return Some(Some(Polled::Packet(packet)));
            }
            Step::Unhandled(_) | Step::Skip => {}
        }
        Some(None)
    }

    /// Settles a request whose turn has come, and pauses until the code that awaits it has run.
    fn settle_reply(&self) -> bool {
        let mut router = self.router();
        let (due, is_flowing) = (router.take_due_reply(), router.is_flowing());
        if due.is_none() && is_flowing {
            return false;
        }
        let mut connection = self.connection();
        // The game may have given up on the request while its reply's observers ran.
        let reply = connection.take_reply(&|request| Some(request.ticket) == due);
        // The login hook would wait for ever for a game that pumps, or releases, only once it is open.
        let reply = reply.or_else(|| connection.take_reply(&|request| !is_flowing && request.expects.link.is_some()));
        let Some((ticket, reply)) = reply else { return false };
        router.set_paused(true);
        drop((router, connection));

        self.queue_microtask();
        if !self.platform.queue_task() {
            self.router().set_paused(false);
        }
        self.game.settle(ticket, reply.map(Some));
        true
    }
}
