//! Hands the game its packets and events.

use tickwire_proto::internal::{Connection, Millis, Registry, Step};

use super::next_task::NextTask;
use super::timer::now;
use super::{Driver, Game};

/// How much one round of dispatch may do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(crate) packets: usize,
    pub(crate) millis: Option<Millis>,
}

impl Budget {
    pub(crate) const ALL: Self = Self { packets: usize::MAX, millis: None };
    /// Only what the login hook waits for.
    pub(super) const NONE: Self = Self { packets: 0, millis: None };
}

impl<G: Game> Driver<G> {
    /// Dispatches within `budget`, and returns how many packets that was; none from inside a handler.
    pub(crate) fn dispatch(&self, budget: Budget) -> usize {
        if self.performing.get() || self.dispatching.replace(true) {
            return 0;
        }
        let end = budget.millis.map(|millis| now() + millis);
        let first = self.with(|connection| connection.dispatched());
        loop {
            let count = self.with(|connection| connection.dispatched()).wrapping_sub(first);
            let mut allowed = budget.packets - count;
            // The clock is read between packets, but only after the first, so that every pump gets somewhere.
            if let Some(end) = end {
                allowed = allowed.min(usize::from(count == 0 || now() < end));
            }
            match self.step(allowed) {
                Some(Step::Unhandled(packet)) => self.warn(&Registry::unknown(packet.cmd())),
                Some(_) => {}
                None => {
                    self.dispatching.set(false);
                    return count;
                }
            }
        }
    }

    /// Dispatches up to the next event, or the next packet that no function wants, and returns that.
    pub(crate) fn poll(&self) -> Option<Step> {
        if self.performing.get() || self.dispatching.replace(true) {
            return None;
        }
        let step = std::iter::from_fn(|| self.step(usize::MAX)).find(|step| !matches!(step, Step::Skip));
        self.dispatching.set(false);
        step
    }

    /// Takes one step. What the game's functions have dealt with comes back as [`Step::Skip`].
    fn step(&self, max_packets: usize) -> Option<Step> {
        match self.with(|connection| connection.poll_step(max_packets))? {
            Step::Run(run) => {
                let last = G::deliver(self, &run);
                self.with(|connection| connection.finish_run(run, last));
            }
            Step::Reply(ticket, reply) => {
                self.yield_to_game();
                self.game.settle(ticket, reply.map(Some));
            }
            Step::Tap(packet, handler) => self.game.tap(&packet, handler),
            step => {
                if let Step::Event(event) = &step {
                    G::emit(self, event);
                }
                return Some(step);
            }
        }
        Some(Step::Skip)
    }

    /// Goes on with dispatch once the code that awaits a reply has run.
    fn yield_to_game(&self) {
        // A game that pumps has let that code run by the time that it pumps again, even from that code.
        self.queue_microtask();
        let on_task = |driver: &Self, _| {
            driver.after_reply.set(None);
            driver.wake(Connection::resume_dispatch);
        };
        let task = NextTask::new(self.listener(on_task));
        if task.is_none() {
            self.with(Connection::resume_dispatch);
        }
        self.after_reply.set(task);
    }
}
