//! The game's heartbeat, by which a link that reads as open is found dead.

use super::{Connection, Output, Phase, Signal, Stage};
use crate::batch::Batch;
use crate::client::heartbeat::{HeartbeatConfig, Liveness, Timing, Verdict};
use crate::config::{Millis, NEVER, check_positive};
use crate::{Cmd, Result, error};

/// How many intervals of silence end the connection, unless the game has chosen a timeout.
const SILENT_INTERVALS: Millis = 3.0;

impl Connection {
    /// Starts, changes or stops the heartbeat. Its interval and the silence count from now.
    pub(crate) fn set_heartbeat(&mut self, heartbeat: Option<HeartbeatConfig>) -> Result<()> {
        if let Some(heartbeat) = &heartbeat {
            check_positive("interval", heartbeat.interval)?;
            if let Some(timeout) = heartbeat.timeout {
                // Or else it would end a healthy link before its first heartbeat.
                check_positive("timeout minus interval", timeout - heartbeat.interval)?;
            }
            let reply = Some(self.format.command(heartbeat.reply.clone()));
            self.is_heartbeat_answered &= self.heartbeat_reply == reply;
            self.heartbeat_reply = reply;
        }
        self.heartbeat = heartbeat;
        let now = self.now;
        if let Some(session) = self.session() {
            session.liveness = Liveness::new(now);
        }
        Ok(())
    }

    /// Whether packets of `cmd` answer the heartbeat, and so need no handler.
    pub(crate) fn is_heartbeat_reply(&self, cmd: &Cmd) -> bool {
        self.heartbeat_reply.as_ref() == Some(cmd)
    }

    fn heartbeat_timing(&self) -> Option<Timing> {
        let HeartbeatConfig { interval, timeout, .. } = *self.heartbeat.as_ref()?;
        // Some servers never answer, and are silent for as long as nothing happens in the game.
        let by_default = if self.is_heartbeat_answered { SILENT_INTERVALS * interval } else { NEVER };
        Some(Timing { interval, timeout: timeout.unwrap_or(by_default) })
    }

    pub(super) fn heartbeat_deadline(&self) -> Millis {
        match (self.heartbeat_timing(), &self.phase) {
            (Some(timing), Phase::Connected(session)) if matches!(session.stage, Stage::Open) => {
                session.liveness.deadline(timing)
            }
            _ => NEVER,
        }
    }

    /// Sends a heartbeat if one is due, or ends a link that has been silent too long.
    pub(crate) fn check_heartbeat(&mut self) {
        let (Some(timing), now) = (self.heartbeat_timing(), self.now) else { return };
        if now < self.heartbeat_deadline() {
            return;
        }
        match self.session().map(|session| session.liveness.check(now, timing)) {
            Some(Verdict::Beat) => self.emit(Output::Compose(Signal::Heartbeat)),
            _ => {
                // What passed for an answer may have been none, such as another player's heartbeat through a relay.
                self.is_heartbeat_answered = false;
                self.fail(error!(HeartbeatTimeout, "the server was silent past the heartbeat's timeout"));
            }
        }
    }

    /// Times the heartbeat's answer on arrival, however long it then waits for the game.
    pub(super) fn note_heartbeat_answers(&mut self, batch: &Batch) {
        let (Phase::Connected(session), Some(reply)) = (&mut self.phase, &self.heartbeat_reply) else { return };
        let is_reply = |index: usize| batch.spans()[index].key == reply.key && batch.word(index) == reply.word.as_ref();
        if (0..batch.len()).any(is_reply)
            && let Some(round_trip) = session.liveness.answered(self.now)
        {
            (self.stats.round_trip_millis, self.is_heartbeat_answered) = (Some(round_trip), true);
        }
    }
}
