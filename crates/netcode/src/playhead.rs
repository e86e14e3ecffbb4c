use crate::window::Window;

/// Spare time on top of the jitter, for a snapshot that is a little later than any before it.
const MARGIN: f64 = 10.0;
/// The time in which most of a change of delay is made.
const EASING: f64 = 200.0;
/// A playhead that is this far behind jumps.
const JUMP: f64 = 1000.0;

/// Chooses the server time to draw: late enough that the next snapshot has nearly always arrived.
///
/// It works from arrival times alone, so an error in the server clock's estimate cannot move an entity.
#[derive(Clone, Debug, Default)]
pub(crate) struct Playhead {
    /// Arrival minus server time: latency, plus the constant difference between the clocks.
    transits: Window<64>,
    /// The time from one snapshot of an entity to its next, once per tick.
    gaps: Window<16>,
    newest: Option<f64>,
    newest_with_gap: Option<f64>,
    /// The local time of the last move, and the server time that it reached.
    position: Option<(f64, f64)>,
}

impl Playhead {
    pub(crate) fn arrived(&mut self, server_time: f64, gap: Option<f64>, now: f64) {
        if self.newest < Some(server_time) {
            self.newest = Some(server_time);
            self.transits.push(now - server_time);
        }
        if let Some(gap) = gap
            && self.newest_with_gap < Some(server_time)
        {
            self.newest_with_gap = Some(server_time);
            self.gaps.push(gap);
        }
    }

    /// The delay that the network calls for, counted from the arrival of the quickest snapshots.
    pub(crate) fn needed_delay(&self) -> f64 {
        let transit = |percent| self.transits.percentile(percent).unwrap_or(0.0);
        transit(97) - transit(0) + self.gaps.percentile(75).unwrap_or(0.0) + MARGIN
    }

    pub(crate) fn time(&self) -> Option<f64> {
        self.position.map(|(_, time)| time)
    }

    /// Follows a change of delay by running between half and one and a quarter times as fast, so never backwards.
    pub(crate) fn advance(&mut self, now: f64, delay: f64) {
        let Some(quickest) = self.transits.percentile(0) else { return };
        let lag = quickest + delay;
        self.position = Some(match self.position {
            Some((then, time)) if now <= then => (then, time),
            Some((then, time)) => {
                let elapsed = now - then;
                let error = now - lag - (time + elapsed);
                let eased = (error * (elapsed / EASING).min(1.0)).max(-elapsed * 0.5).min(elapsed * 0.25);
                (now, time + (elapsed + if error > JUMP { error } else { eased }))
            }
            None => (now, now - lag),
        });
    }
}
