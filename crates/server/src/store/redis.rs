//! Saves in a cluster's Redis. `saves.lua` is the other half.

use std::{sync::LazyLock, time::Duration};

use redis::{
    AsyncCommands, AsyncConnectionConfig, Client, FromRedisValue, RedisResult, Script, ToRedisArgs,
    aio::MultiplexedConnection,
};
use tokio::{sync::Mutex, time::timeout};

use super::{KEPT_FOR, Lease, Row, Write};

const PREFIX: &str = "tickwire:1:";
/// A player's join waits as long as the directory's calls do.
const READ_TIMEOUT: Duration = Duration::from_secs(2);
/// At a shutdown, every room's save is on its way at once.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("saves.lua")));

pub(super) struct Redis {
    client: Client,
    /// Not the directory's, whose renewals must not wait behind a large save. `None` after a failure.
    connection: Mutex<Option<MultiplexedConnection>>,
}

impl Redis {
    pub(super) fn new(client: Client) -> Self {
        Self { client, connection: Mutex::default() }
    }

    pub(super) async fn has(&self, key: &str) -> Result<bool, String> {
        let key = format!("{PREFIX}save:{key}");
        self.call(READ_TIMEOUT, |mut redis| {
            let key = &key;
            async move { redis.hexists(key, "record").await }
        })
        .await
    }

    pub(super) async fn claim(&self, lease: &Lease) -> Result<Option<Row>, String> {
        self.run("claim", lease, &[] as &[&str]).await
    }

    pub(super) async fn write(&self, lease: &Lease, write: &Write) -> Result<bool, String> {
        let (action, values) = match write {
            Write::Put { record, handover, .. } => ("put", [record].into_iter().chain(handover).collect()),
            Write::HandBack(handover) => ("hand back", vec![handover]),
            Write::CountFailure => ("fail", Vec::new()),
            Write::SetAside => ("set aside", Vec::new()),
            Write::Delete => ("delete", Vec::new()),
        };
        self.run(action, lease, values).await
    }

    async fn run<T: FromRedisValue>(&self, action: &str, lease: &Lease, values: impl ToRedisArgs) -> Result<T, String> {
        let mut call =
            SCRIPT.key([format!("{PREFIX}save:{}", lease.key), format!("{PREFIX}aside:{}", lease.key)].as_slice());
        call.arg((action, lease.owner, lease.is_new, KEPT_FOR.as_secs())).arg(values);
        let call = &call;
        self.call(WRITE_TIMEOUT, |mut redis| async move { call.invoke_async(&mut redis).await }).await
    }

    /// A connection that broke while it was idle shows that only now, so the call is then made on a new one.
    async fn call<T, F>(&self, patience: Duration, call: impl Fn(MultiplexedConnection) -> F) -> Result<T, String>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let calling = async {
            match call(self.connect().await?).await {
                Err(error) if error.is_unrecoverable_error() => {
                    self.connection.lock().await.take();
                    call(self.connect().await?).await
                }
                outcome => outcome,
            }
        };
        let Ok(outcome) = timeout(patience, calling).await else {
            // The other end may have vanished without a word.
            let _ = self.connection.try_lock().map(|mut connection| connection.take());
            return Err("Redis does not answer".into());
        };
        outcome.map_err(|error| format!("Redis: {error}"))
    }

    async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        let mut connection = self.connection.lock().await;
        if let Some(connection) = &*connection {
            return Ok(connection.clone());
        }
        let config = AsyncConnectionConfig::new().set_connection_timeout(Some(READ_TIMEOUT)).set_response_timeout(None);
        Ok(connection.insert(self.client.get_multiplexed_async_connection_with_config(&config).await?).clone())
    }
}
