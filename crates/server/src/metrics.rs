//! Counters, and their Prometheus text form. No label holds a user's text.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use crate::{admission::gate::Gate, session::Ending};

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) received: Traffic,
    pub(crate) sent: Traffic,
    /// Each connection to another node's room holds a token.
    pub(crate) forwarded: TaskTracker,
    admitted: AtomicU64,
    resumes: AtomicU64,
    refused_resumes: AtomicU64,
    endings: Mutex<BTreeMap<&'static str, u64>>,
}

#[derive(Default)]
pub(crate) struct Traffic {
    messages: AtomicU64,
    bytes: AtomicU64,
}

impl Traffic {
    /// Counts one message of this size.
    pub(crate) fn count(&self, bytes: usize) {
        self.messages.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }
}

impl Metrics {
    pub(crate) fn count_admission(&self) {
        self.admitted.fetch_add(1, Relaxed);
    }

    pub(crate) fn count_resume(&self) {
        self.resumes.fetch_add(1, Relaxed);
    }

    pub(crate) fn count_refused_resume(&self) {
        self.refused_resumes.fetch_add(1, Relaxed);
    }

    pub(crate) fn count_ending(&self, ending: &Ending) {
        let cause = match ending {
            Ending::Normal => "NORMAL",
            Ending::Dropped(error) => error.code().as_str(),
        };
        *self.endings.lock().entry(cause).or_default() += 1;
    }

    pub(crate) fn render(&self, gate: &Gate) -> String {
        let Self { received, sent, forwarded, admitted, resumes, refused_resumes, endings } = self;
        let (connections, rooms, resumable) = (gate.connections(), gate.directory.room_count(), &gate.resumable);
        let unlabelled = [
            ("connections", "Players who hold a connection slot.", connections as u64),
            ("rooms", "Rooms that are running.", rooms as u64),
            ("admitted_total", "Players who were let in.", admitted.load(Relaxed)),
            ("awaiting_resume", "Sessions that have no socket.", resumable.awaiting() as u64),
            ("replay_bytes", "Memory held for resumable sessions.", resumable.bytes() as u64),
            ("resumes_total", "Sessions that moved to a new socket.", resumes.load(Relaxed)),
            ("refused_resumes_total", "Resumes that were refused.", refused_resumes.load(Relaxed)),
            ("received_messages_total", "Messages from players.", received.messages.load(Relaxed)),
            ("received_bytes_total", "Bytes in messages from players.", received.bytes.load(Relaxed)),
            ("sent_messages_total", "Messages to players.", sent.messages.load(Relaxed)),
            ("sent_bytes_total", "Bytes in messages to players.", sent.bytes.load(Relaxed)),
        ];
        let clustered = gate.cluster.iter().flat_map(|cluster| {
            [
                ("forwarded", "Sockets that are carried to another node.", forwarded.len() as u64),
                ("redis_up", "Whether this node reaches Redis.", cluster.reaches_redis().into()),
            ]
        });
        let mut text = String::new();
        for (name, help, value) in unlabelled.into_iter().chain(clustered) {
            text += &format!("{}tickwire_{name} {value}\n", heading(name, help));
        }
        text += &heading("closed_total", "Connections that ended or were refused, by cause.");
        for (cause, count) in endings.lock().iter() {
            text += &format!("tickwire_closed_total{{cause=\"{cause}\"}} {count}\n");
        }
        text
    }
}

fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    format!("# HELP tickwire_{name} {help}\n# TYPE tickwire_{name} {kind}\n")
}
