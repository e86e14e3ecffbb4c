//! Where rooms are saved: a SQLite file, or a cluster's Redis. docs/stored-format.md has the format.
//!
//! Each save has an owner, which is one life of its room. A restore takes that over, and from then on the earlier
//! owner's writes are refused.

mod record;
mod redis;
mod sqlite;

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use prometheus_client::{metrics::counter::Counter, registry::Registry};
use tickwire_proto::{Error, ErrorCode};
use tokio::sync::watch;
use tracing::error;

use self::{redis::Redis, sqlite::Sqlite};
pub(crate) use record::{Header, Record, read_handover, write_handover};

/// How long a save outlasts its last write.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub(crate) struct Store {
    backend: Backend,
    pub(crate) metrics: Metrics,
    /// So that a full disk is logged once, and not for every room and second.
    last_failure: Mutex<Option<String>>,
    /// Changes when the store may have lost what it had confirmed, as Redis does when it restarts.
    pub(crate) amnesia: watch::Sender<()>,
}

enum Backend {
    Sqlite(Sqlite),
    Redis(Box<Redis>),
}

#[derive(Default)]
pub(crate) struct Metrics {
    saves: Counter,
    failures: Counter,
    pub(crate) restores: Counter,
}

/// The right to write one room's save.
#[derive(Clone)]
pub(crate) struct Lease {
    key: String,
    /// A later life has a higher one.
    owner: i64,
    /// The room has not been saved yet, so it may take the name of one that has ended.
    pub(crate) is_new: bool,
}

pub(crate) struct Claimed {
    pub(crate) lease: Lease,
    pub(crate) record: Vec<u8>,
    /// The sessions of a room that stopped in good order. Only the first claim gets them.
    pub(crate) handover: Option<Vec<u8>>,
    pub(crate) failures: u32,
}

/// A record, its handover, the count of failures, and its new owner.
type Row = (Vec<u8>, Option<Vec<u8>>, u32, i64);

#[derive(Clone)]
pub(crate) enum Write {
    /// One with a handover also starts the count of failures again, since new code follows.
    Put {
        record: Vec<u8>,
        handover: Option<Vec<u8>>,
        /// Nobody waits for it, so it may wait for others to share its commit.
        can_wait: bool,
    },
    /// Returns the handover that a claim took, after a restore that was refused.
    HandBack(Vec<u8>),
    CountFailure,
    /// Frees the name, and keeps the record for someone to look at.
    SetAside,
    Delete,
}

impl Store {
    /// It blocks for up to `patience` while another server has the folder.
    pub(crate) fn in_folder(folder: &Path, patience: Duration) -> Result<Arc<Self>, Error> {
        let sqlite = Sqlite::open(folder, patience).map_err(|cause| {
            let message =
                format!("store: {}: {cause}. Name another folder, or false to save nothing", folder.display());
            Error::new(ErrorCode::InitFailed, message)
        })?;
        Ok(Self::new(Backend::Sqlite(sqlite)))
    }

    /// It uses no thread, so that a simulation repeats.
    pub(crate) fn in_memory() -> Result<Arc<Self>, Error> {
        let sqlite = Sqlite::in_memory().map_err(|cause| Error::new(ErrorCode::InitFailed, cause))?;
        Ok(Self::new(Backend::Sqlite(sqlite)))
    }

    pub(crate) fn in_redis(client: ::redis::Client) -> Arc<Self> {
        Self::new(Backend::Redis(Redis::new(client).into()))
    }

    fn new(backend: Backend) -> Arc<Self> {
        Arc::new(Self {
            backend,
            metrics: Metrics::default(),
            last_failure: Mutex::default(),
            amnesia: watch::Sender::new(()),
        })
    }

    pub(crate) async fn has(&self, key: String) -> Result<bool, Error> {
        let outcome = match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.has(key).await,
            Backend::Redis(redis) => redis.has(&key).await,
        };
        outcome.map_err(|cause| self.cannot_read(cause))
    }

    pub(crate) async fn claim(&self, key: String) -> Result<Option<Claimed>, Error> {
        let lease = Lease { is_new: false, ..Lease::new(key) };
        let outcome = match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.claim(lease.clone()).await,
            Backend::Redis(redis) => redis.claim(&lease).await,
        };
        let row = outcome.map_err(|cause| self.cannot_read(cause))?;
        Ok(row.map(|(record, handover, failures, owner)| Claimed {
            lease: Lease { owner, ..lease },
            record,
            handover,
            failures,
        }))
    }

    /// Completes when it is durable. False if the save has another owner.
    pub(crate) async fn write(&self, lease: Lease, write: Write) -> Result<bool, Error> {
        let is_put = matches!(write, Write::Put { .. });
        let outcome = match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.write(lease, write).await,
            Backend::Redis(redis) => redis.write(&lease, &write).await,
        };
        let is_owner = outcome.map_err(|cause| Error::new(ErrorCode::SaveFailed, self.note_failure(cause)))?;
        if is_put && is_owner {
            self.metrics.saves.inc();
            self.last_failure.lock().take();
        }
        Ok(is_owner)
    }

    /// It reaches the player, so it names no place.
    fn cannot_read(&self, cause: String) -> Error {
        self.note_failure(cause);
        Error::new(ErrorCode::UpstreamFailed, "the store of rooms is failing")
    }

    fn note_failure(&self, cause: String) -> String {
        self.metrics.failures.inc();
        if self.last_failure.lock().replace(cause.clone()).as_ref() != Some(&cause) {
            error!(cause, "the store is failing; rooms go on unsaved");
        }
        cause
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}

impl Lease {
    pub(crate) fn new(key: String) -> Self {
        Self { key, owner: unix_time().as_micros() as i64, is_new: true }
    }
}

impl Metrics {
    pub(crate) fn register(&self, registry: &mut Registry) {
        registry.register("saves", "Saves of rooms that were written", self.saves.clone());
        registry.register("store_failures", "Reads and writes of the store that failed", self.failures.clone());
        registry.register("restores", "Rooms that were restored", self.restores.clone());
    }
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

#[cfg(test)]
mod tests;
