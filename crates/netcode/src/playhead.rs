use crate::window::Window;

/// Spare time on top of the jitter, for a snapshot that is a little later than any before it.
const MARGIN: f64 = 10.0;
/// The time in which most of a change of delay is made.
pub(crate) const EASING: f64 = 200.0;
/// A playhead that is this far behind jumps, and a snapshot that is this late is a stray.
pub(crate) const JUMP: f64 = 1000.0;
/// The backlog of a stall arrives in a burst. Strays that keep coming for this long are a new timeline.
const PATIENCE: f64 = 500.0;
/// The least server time between measurements, so that many senders do not shrink the windows to an instant.
const SPACING: f64 = 10.0;

/// Chooses the server time to draw: late enough that the next snapshot has nearly always arrived.
///
/// It works from arrival times alone, so an error in the server clock's estimate cannot move an entity.
#[derive(Clone, Debug, Default)]
pub(crate) struct Playhead {
    /// Arrival minus server time: latency, plus the constant difference between the clocks.
    transits: Window<64>,
    /// The longest transit from each measurement to the next: in a relay room, that of the furthest sender.
    slow_transits: Window<64>,
    slowest: Option<f64>,
    /// The server time of the last measurement, and its arrival.
    measured: Option<(f64, f64)>,
    /// The time from one snapshot of an entity to its next, once per tick.
    gaps: Window<16>,
    newest: Option<f64>,
    newest_with_gap: Option<f64>,
    /// While only strays arrive: the local time of the first, and the server time of the last.
    strays: Option<(f64, f64)>,
    /// The local time of the last move, and the server time that it reached.
    position: Option<(f64, f64)>,
}

impl Playhead {
    /// Whether this snapshot shows that the server's time was reset or paused, or that an earlier one's was wrong.
    pub(crate) fn loses_track(&mut self, server_time: f64, now: f64) -> bool {
        let (since, previous) = self.strays.unwrap_or((now, server_time));
        self.strays = self.is_stray(now - server_time).then_some((since, server_time));
        self.strays.is_some() && now - since >= PATIENCE && server_time > previous
    }

    /// `gap` is the time since the entity's last snapshot, if it has one.
    pub(crate) fn arrived(&mut self, server_time: f64, gap: Option<f64>, now: f64) {
        let transit = now - server_time;
        self.newest = Some(self.newest.map_or(server_time, |newest| newest.max(server_time)));
        if self.is_stray(transit) {
            return;
        }
        let slowest = self.slowest.map_or(transit, |slowest| slowest.max(transit));
        if self.measured.is_none_or(|(measured, _)| server_time >= measured + SPACING) {
            // A stall's backlog is one late arrival. Counted one by one, it would pass for seconds of jitter.
            let is_backlog = self.measured.is_some_and(|(measured, then)| now - then < (server_time - measured) / 4.0);
            (self.measured, self.slowest) = (Some((server_time, now)), None);
            self.transits.push(transit);
            if !is_backlog {
                self.slow_transits.push(slowest);
            }
        } else if gap.is_some() {
            // An entity's first snapshot may be as old as its last change, which says nothing of the network.
            self.slowest = Some(slowest);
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
        let jitter = self.slow_transits.percentile(97).unwrap_or(0.0) - self.transits.percentile(0).unwrap_or(0.0);
        jitter + self.gaps.percentile(75).unwrap_or(0.0) + MARGIN
    }

    /// The latest server time in any snapshot.
    pub(crate) fn newest(&self) -> Option<f64> {
        self.newest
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

    fn is_stray(&self, transit: f64) -> bool {
        self.transits.percentile(0).is_some_and(|quickest| transit > quickest + JUMP)
    }
}
