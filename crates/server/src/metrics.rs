//! What the server counts. No label holds a user's text.

use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};
use tickwire_proto::internal::server::Ending;
use tracing::{debug, info};

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) received: Traffic,
    pub(crate) sent: Traffic,
    pub(crate) admitted: Counter,
    pub(crate) resumes: Counter,
    pub(crate) refused_resumes: Counter,
    closed: Family<[(&'static str, &'static str); 1], Counter>,
    // These are read from their sources at each scrape.
    pub(crate) connections: Gauge,
    pub(crate) rooms: Gauge,
    pub(crate) awaiting_resume: Gauge,
    pub(crate) kept_seats: Gauge,
    pub(crate) memory: Gauge,
}

#[derive(Default)]
pub(crate) struct Traffic {
    messages: Counter,
    bytes: Counter,
}

impl Traffic {
    /// Counts one message of this size.
    pub(crate) fn count(&self, bytes: usize) {
        self.messages.inc();
        self.bytes.inc_by(bytes as u64);
    }
}

impl Metrics {
    pub(crate) fn register(&self, registry: &mut Registry) {
        let gauges = [
            ("connections", "Players who hold a connection slot", &self.connections),
            ("rooms", "Rooms that are running", &self.rooms),
            ("awaiting_resume", "Sessions that have no socket", &self.awaiting_resume),
            ("kept_seats", "Seats that are kept for players who have no session", &self.kept_seats),
            ("memory_bytes", "Memory held for players", &self.memory),
        ];
        let counters = [
            ("admitted", "Players who were let in", &self.admitted),
            ("resumes", "Sessions that moved to a new socket", &self.resumes),
            ("refused_resumes", "Resumes that were refused", &self.refused_resumes),
            ("received_messages", "Messages from players", &self.received.messages),
            ("received_bytes", "Bytes in messages from players", &self.received.bytes),
            ("sent_messages", "Messages to players", &self.sent.messages),
            ("sent_bytes", "Bytes in messages to players", &self.sent.bytes),
        ];
        gauges.into_iter().for_each(|(name, help, gauge)| registry.register(name, help, gauge.clone()));
        counters.into_iter().for_each(|(name, help, counter)| registry.register(name, help, counter.clone()));
        registry.register("closed", "Connections that ended or were refused, by cause", self.closed.clone());
    }

    /// Counts and logs an ending or a refusal.
    pub(crate) fn record(&self, ending: &Ending) {
        let cause = match ending {
            Ending::Normal => {
                debug!("closed");
                "NORMAL"
            }
            Ending::Dropped(error) => {
                info!(cause = ?error.to_string(), "closed");
                error.code().as_str()
            }
        };
        self.closed.get_or_create(&[("cause", cause)]).inc();
    }
}
