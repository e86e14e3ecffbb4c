//! Heartbeats, and the other ways to learn that a link which reads as open is dead.

use super::{Action, Connection, Phase, Signal, Stage};
use crate::config::{Millis, NEVER, Pulse, check_positive};
use crate::heartbeat::{Liveness, Verdict};
use crate::packet::Batch;
use crate::{PacketParts, Result, State, error};

impl Connection {
    /// Starts, changes or stops the heartbeat. Its interval and the silence count from now.
    pub fn set_heartbeat(&mut self, mut pulse: Option<Pulse>) -> Result<()> {
        if let Some(pulse) = &mut pulse {
            check_positive("interval", pulse.interval)?;
            // Or else it would end a healthy link before its first heartbeat.
            check_positive("timeout minus interval", pulse.timeout - pulse.interval)?;
            self.pulse_reply = Some(self.config.format.command(pulse.reply.clone()));
        }
        self.pulse = pulse;
        let now = self.now;
        if let Some(link) = self.link() {
            link.liveness = Liveness::new(now);
        }
        Ok(())
    }

    /// Refuses a heartbeat or a goodbye now, in place of each time that it is due.
    pub fn check_signal(&self, packet: &PacketParts) -> Result<()> {
        let format = &self.config.format;
        if self.config.transforms { format.check_size(packet) } else { format.frame(packet).map(drop) }
    }

    /// The page came back from the back/forward cache, where its socket may have died without an event.
    pub fn handle_page_restored(&mut self) {
        let now = self.now;
        let can_probe = self.pulse.as_ref().is_some_and(|pulse| pulse.timeout < NEVER);
        let Some(link) = self.link() else { return self.handle_online() };
        if can_probe {
            link.liveness.heard(now);
            link.liveness.beat(now);
            self.actions.push(Action::Compose(Signal::Heartbeat));
        } else if self.config.reconnect.is_some() && self.state() == State::Open {
            self.fail(error!(ConnectionLost, "the page was away"));
            self.skip_backoff = true;
        }
    }

    pub(super) fn heartbeat_deadline(&self) -> Millis {
        match (&self.phase, &self.pulse) {
            (Phase::Linked(link), Some(pulse)) if matches!(link.stage, Stage::Open) => link.liveness.deadline(pulse),
            _ => NEVER,
        }
    }

    pub(super) fn check_heartbeat(&mut self) {
        let is_due = self.now >= self.heartbeat_deadline();
        let (Phase::Linked(link), Some(pulse), true) = (&mut self.phase, &self.pulse, is_due) else { return };
        match link.liveness.check(self.now, pulse) {
            Verdict::Beat => self.actions.push(Action::Compose(Signal::Heartbeat)),
            Verdict::Dead => self.fail(error!(HeartbeatTimeout, "the server was silent past the heartbeat's timeout")),
        }
    }

    /// Times the heartbeat's answer on arrival, however long it then waits for the game.
    pub(super) fn note_heartbeat_answers(&mut self, batch: &Batch) {
        let (Phase::Linked(link), Some(reply)) = (&mut self.phase, &self.pulse_reply) else { return };
        for index in 0..batch.len() {
            if batch.spans()[index].key == reply.key && batch.word(index) == reply.word.as_ref() {
                self.stats.round_trip_millis = link.liveness.answered(self.now).or(self.stats.round_trip_millis);
            }
        }
    }
}
