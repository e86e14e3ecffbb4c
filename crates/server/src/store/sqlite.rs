//! Saves in a SQLite file, which one server has to itself.

use std::{
    error::Error,
    fs,
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use tokio::sync::oneshot;
use tracing::warn;

use super::{KEPT_FOR, Lease, Row, Write, unix_time};

const FILE: &str = "rooms.sqlite";
const SCHEMA_VERSION: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS rooms (
        key TEXT PRIMARY KEY, owner INTEGER NOT NULL, failures INTEGER NOT NULL, saved_at INTEGER NOT NULL,
        handover BLOB, record BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS set_aside (key TEXT PRIMARY KEY, saved_at INTEGER NOT NULL, record BLOB NOT NULL);";

/// How long a checkpoint waits for others. A commit costs more than a small room's record.
const GATHER_FOR: Duration = Duration::from_millis(100);
const PURGE_EVERY: Duration = Duration::from_secs(60 * 60);

pub(super) enum Sqlite {
    File { jobs: Option<mpsc::Sender<Job>>, thread: Option<JoinHandle<()>> },
    Memory(Mutex<Connection>),
}

/// Tells a job's caller how it went, given how the commit did.
type Report = Box<dyn FnOnce(Result<(), String>) + Send>;

pub(super) struct Job {
    run: Box<dyn FnOnce(&Connection) -> Report + Send>,
    timing: Timing,
}

#[derive(Clone, Copy, PartialEq)]
enum Timing {
    /// It changes nothing, and so waits for no commit.
    Read,
    Urgent,
    Patient,
}

impl Sqlite {
    pub(super) fn open(folder: &Path, patience: Duration) -> Result<Self, Box<dyn Error>> {
        create_private(folder)?;
        let connection = Connection::open(folder.join(FILE))?;
        let is_busy = |error: &rusqlite::Error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        let mut locked = lock(&connection, Duration::ZERO);
        if locked.as_ref().is_err_and(is_busy) {
            warn!(?folder, "waiting for another server to let go of the store");
            locked = lock(&connection, patience);
        }
        match locked {
            Err(error) if is_busy(&error) => Err("another server is using it")?,
            other => other?,
        }
        prepare(&connection)?;
        let (jobs, queue) = mpsc::channel();
        let thread = thread::Builder::new().name("tickwire-store".into()).spawn(move || serve(&connection, &queue))?;
        Ok(Self::File { jobs: Some(jobs), thread: Some(thread) })
    }

    pub(super) fn in_memory() -> Result<Self, Box<dyn Error>> {
        let connection = Connection::open_in_memory()?;
        prepare(&connection)?;
        Ok(Self::Memory(connection.into()))
    }

    pub(super) async fn has(&self, key: String) -> Result<bool, String> {
        self.run(Timing::Read, move |db| db.prepare_cached("SELECT 1 FROM rooms WHERE key = ?1")?.exists([key])).await
    }

    pub(super) async fn claim(&self, Lease { key, owner, .. }: Lease) -> Result<Option<Row>, String> {
        let claim = move |db: &Connection| {
            let mut select =
                db.prepare_cached("SELECT record, handover, failures, max(?2, owner + 1) FROM rooms WHERE key = ?1")?;
            let Some(row) = select.query_row(params![key, owner], |row| Row::try_from(row)).optional()? else {
                return Ok(None);
            };
            let mut update = db.prepare_cached("UPDATE rooms SET owner = ?2, handover = NULL WHERE key = ?1")?;
            update.execute(params![key, row.3]).map(|_| Some(row))
        };
        self.run(Timing::Urgent, claim).await
    }

    pub(super) async fn write(&self, lease: Lease, write: Write) -> Result<bool, String> {
        let timing = if let Write::Put { can_wait: true, .. } = write { Timing::Patient } else { Timing::Urgent };
        self.run(timing, move |db| apply(db, &lease, &write)).await
    }

    async fn run<T: Send + 'static>(
        &self,
        timing: Timing,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let jobs = match self {
            Self::Memory(connection) => return work(&connection.lock()).map_err(|error| error.to_string()),
            Self::File { jobs, .. } => jobs.as_ref(),
        };
        let (sender, answer) = oneshot::channel();
        let run = move |db: &Connection| -> Report {
            let outcome = work(db).map_err(|error| error.to_string());
            Box::new(move |commit| _ = sender.send(outcome.and_then(|value| commit.map(|()| value))))
        };
        let _ = jobs.map(|jobs| jobs.send(Job { run: Box::new(run), timing }));
        answer.await.map_err(|_| "the store has closed".to_owned())?
    }
}

/// The file is free when this returns.
impl Drop for Sqlite {
    fn drop(&mut self) {
        if let Self::File { jobs, thread } = self {
            jobs.take();
            let _ = thread.take().map(JoinHandle::join);
        }
    }
}

/// Saves hold all of a game's secrets, so neither other users nor git get them.
fn create_private(folder: &Path) -> std::io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    fs::write(folder.join(".gitignore"), "*\n")
}

/// For as long as the connection lasts.
fn lock(db: &Connection, patience: Duration) -> rusqlite::Result<()> {
    db.busy_timeout(patience)?;
    db.execute_batch(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN EXCLUSIVE; COMMIT",
    )
}

fn prepare(db: &Connection) -> Result<(), Box<dyn Error>> {
    let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > SCHEMA_VERSION {
        Err(format!("it has format {version}, which needs a later tickwire"))?;
    }
    db.execute_batch(SCHEMA)?;
    db.pragma_update(None, "user_version", SCHEMA_VERSION)?;
    Ok(purge(db)?)
}

fn purge(db: &Connection) -> rusqlite::Result<()> {
    let oldest = unix_time().saturating_sub(KEPT_FOR).as_secs() as i64;
    db.execute("DELETE FROM rooms WHERE saved_at < ?1", [oldest])?;
    db.execute("DELETE FROM set_aside WHERE saved_at < ?1", [oldest]).map(drop)
}

fn serve(db: &Connection, jobs: &mpsc::Receiver<Job>) {
    let (mut writes, mut due) = (Vec::new(), Instant::now() + PURGE_EVERY);
    let mut next_purge = due;
    loop {
        // What is queued is taken even when a commit is due, and so shares it. Each room has one write here at most.
        match jobs.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(Job { run, timing: Timing::Read }) => run(db)(Ok(())),
            Ok(job) => {
                due = due.min(Instant::now() + if job.timing == Timing::Patient { GATHER_FOR } else { Duration::ZERO });
                writes.push(job);
            }
            Err(RecvTimeoutError::Disconnected) => return commit(db, writes),
            Err(RecvTimeoutError::Timeout) => {
                commit(db, std::mem::take(&mut writes));
                if Instant::now() >= next_purge {
                    next_purge += PURGE_EVERY;
                    purge(db).unwrap_or_else(|error| warn!(%error, "cannot delete old saves"));
                }
                due = next_purge;
            }
        }
    }
}

/// All or none.
fn commit(db: &Connection, writes: Vec<Job>) {
    let mut reports = Vec::new();
    let mut outcome = db.execute_batch("BEGIN");
    for job in writes {
        // A full disk ends the transaction by itself, after which each statement would be committed alone.
        if db.is_autocommit() {
            reports.drain(..).for_each(|report: Report| report(Err("a write beside it failed".into())));
            outcome = db.execute_batch("BEGIN");
        }
        reports.push((job.run)(db));
    }
    let outcome = outcome.and_then(|()| db.execute_batch("COMMIT")).map_err(|error| error.to_string());
    if !db.is_autocommit() {
        let _ = db.execute_batch("ROLLBACK");
    }
    reports.into_iter().for_each(|report| report(outcome.clone()));
}

fn apply(db: &Connection, Lease { key, owner, .. }: &Lease, write: &Write) -> rusqlite::Result<bool> {
    let as_owner = |sql| db.prepare_cached(sql)?.execute(params![key, owner]);
    let delete = "DELETE FROM rooms WHERE key = ?1 AND owner = ?2";
    let changed = match write {
        Write::Put { record, handover, .. } => db
            .prepare_cached(
                "INSERT INTO rooms VALUES (?1, ?2, 0, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                 SET failures = iif(?4 IS NULL, failures, 0), saved_at = ?3, handover = ?4, record = ?5 WHERE owner = ?2",
            )?
            .execute(params![key, owner, unix_time().as_secs() as i64, handover, record])?,
        Write::HandBack(handover) => {
            db.execute("UPDATE rooms SET handover = ?3 WHERE key = ?1 AND owner = ?2", params![key, owner, handover])?
        }
        Write::CountFailure => as_owner("UPDATE rooms SET failures = failures + 1 WHERE key = ?1 AND owner = ?2")?,
        Write::SetAside => {
            as_owner("REPLACE INTO set_aside SELECT key, saved_at, record FROM rooms WHERE key = ?1 AND owner = ?2")?;
            as_owner(delete)?
        }
        Write::Delete => as_owner(delete)?,
    };
    Ok(changed > 0)
}
