//! This node's calls to the directory in Redis. `directory.lua` is their other half.

use std::{
    collections::BTreeSet,
    io,
    sync::{Arc, LazyLock},
    time::Duration,
};

use parking_lot::Mutex;
use redis::{
    AsyncConnectionConfig, Client, FromRedisValue, RedisResult, Script, ToRedisArgs, Value, aio::MultiplexedConnection,
};
use tokio::{sync::Notify, time::Instant};

use super::labels;
use crate::{
    random,
    rooms::{Address, Report, Summary},
};

/// How long a claim lasts without a renewal.
const LEASE: Duration = Duration::from_secs(6);
pub(super) const RENEW_EVERY: Duration = Duration::from_millis(1500);
/// Under the lease less one renewal, so that an outage which costs any claim costs the epoch too.
const EPOCH_LIFE: Duration = Duration::from_secs(4);
/// Well under the lease, so that a claim still holds when its answer is acted on.
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// Redis serves nobody else during a call.
const ROOMS_PER_REPORT: usize = 200;
/// How often one call may be sent back for more keys. A few do, unless a crowd keeps changing the fullest rooms.
const MAX_ROUNDS: usize = 32;
/// Beyond it they are learnt afresh, which forgets the nodes that have gone.
const MAX_COMMON_KEYS: usize = 256;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("directory.lua")));

pub(super) struct Store {
    pub(super) client: Client,
    /// New with each start, so that a restarted node does not inherit claims to rooms that it no longer has.
    pub(super) node: String,
    pub(super) address: String,
    /// The directory's epoch when this node started.
    first_epoch: String,
    /// `None` from a failure until this node's rooms have been claimed again.
    connection: Mutex<Option<MultiplexedConnection>>,
    /// A join's call has failed, so the connection should be looked at before the next renewal.
    pub(super) failed: Notify,
    /// The keys that the script has asked for and that are no room's, such as the nodes'. Every call declares them.
    common_keys: Mutex<BTreeSet<String>>,
}

pub(super) struct Search<'a> {
    /// With `any_room`, the room to make if no public one has a free seat.
    pub(super) address: &'a Address,
    pub(super) any_room: bool,
    /// Whether a room that nobody has becomes this node's.
    pub(super) may_claim: bool,
    /// The public seats of such a room.
    pub(super) seats: usize,
    /// Its labels, which are also the filter of `any_room`.
    pub(super) labels: &'a str,
    /// False for one who takes no player's seat, or whom another node has counted already.
    pub(super) is_arriving: bool,
    /// The rooms, and the nodes, that `any_room` passes over.
    pub(super) avoided: &'a [String],
}

pub(super) enum Found {
    Room(Claim),
    /// Nobody has the room, and this node was not to claim it.
    Unclaimed,
    /// Nobody has the room, but a node may be about to claim it again.
    Recovering,
}

pub(super) struct Claim {
    pub(super) name: String,
    pub(super) node: String,
    pub(super) address: String,
}

impl Store {
    /// Also returns the witness of a running node, if there is one.
    pub(super) async fn open(client: Client, node: String, address: String) -> RedisResult<(Self, Option<Vec<u8>>)> {
        let (first_epoch, connection, failed, common_keys) = Default::default();
        let mut store = Self { client, node, address, first_epoch, connection, failed, common_keys };
        let mut connection = store.dial().await?;
        let witness;
        (store.first_epoch, witness) = store.call_on(&mut connection, "start", NOTHING).await?;
        store.resume_with(connection);
        Ok((store, witness))
    }

    pub(super) async fn dial(&self) -> RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CALL_TIMEOUT))
            .set_response_timeout(Some(CALL_TIMEOUT));
        self.client.get_multiplexed_async_connection_with_config(&config).await
    }

    pub(super) fn connection(&self) -> Option<MultiplexedConnection> {
        self.connection.lock().clone()
    }

    pub(super) fn resume_with(&self, connection: MultiplexedConnection) {
        *self.connection.lock() = Some(connection);
    }

    /// Has calls fail at once.
    pub(super) fn suspend(&self) {
        *self.connection.lock() = None;
    }

    pub(super) async fn find(&self, search: Search<'_>) -> RedisResult<Found> {
        let Search { address: Address { kind, name }, any_room, may_claim, seats, labels, is_arriving, avoided } =
            search;
        let (outcome, name, node, address): (String, _, _, _) =
            self.call("find", (kind, name, seats, labels, any_room, may_claim, is_arriving, avoided)).await?;
        match outcome.as_str() {
            "found" => Ok(Found::Room(Claim { name, node, address })),
            "unclaimed" => Ok(Found::Unclaimed),
            "recovering" => Ok(Found::Recovering),
            _ => Err(io::Error::new(io::ErrorKind::InvalidData, outcome).into()),
        }
    }

    /// Renews this node's lease and the claims to `rooms`, and returns those that another node owns.
    pub(super) async fn report(
        &self,
        connection: &mut MultiplexedConnection,
        rooms: &[Report],
    ) -> RedisResult<Vec<Arc<Address>>> {
        let mut lost = Vec::new();
        for rooms in rooms.chunks(ROOMS_PER_REPORT) {
            let rows: Vec<_> = rooms
                .iter()
                .map(|Report { address, players, public_seats, fingerprint, meta, is_reserved, holds_name }| {
                    let labels = labels::write(*fingerprint, meta) + if *is_reserved { labels::RESERVED } else { "" };
                    (&address.kind, &address.name, players, public_seats, labels, holds_name)
                })
                .collect();
            let positions: Vec<usize> = self.call_on(connection, "report", rows).await?;
            lost.extend(positions.into_iter().filter_map(|at| Some(rooms.get(at)?.address.clone())));
        }
        Ok(lost)
    }

    /// Renews this node's lease and its witness, and clears a few dead rooms from the index of each kind.
    pub(super) async fn renew(
        &self,
        connection: &mut MultiplexedConnection,
        witness: &[u8],
        kinds: &[&str],
    ) -> RedisResult<()> {
        let sample = random::bytes().map_or(0, u32::from_be_bytes);
        self.call_on(connection, "renew", (witness, sample, kinds)).await
    }

    /// The public rooms. They are in no order, and one may come twice.
    pub(super) async fn list(&self, kind: &str, filter: &str) -> RedisResult<Vec<Summary>> {
        let (mut cursor, mut list) = (0, Vec::new());
        loop {
            let rooms: Vec<(String, usize, usize, String)>;
            (cursor, rooms) = self.call::<(u64, _)>("list", (kind, filter, cursor)).await?;
            let summary = |(name, players, seats, text): (_, _, _, String)| Summary {
                address: Address::new(kind, name),
                players,
                seats,
                meta: labels::read_meta(&text),
            };
            list.extend(rooms.into_iter().map(summary));
            if cursor == 0 {
                return Ok(list);
            }
        }
    }

    pub(super) async fn leave(&self) -> RedisResult<()> {
        self.call("leave", NOTHING).await
    }

    async fn call<T: FromRedisValue>(&self, action: &str, arguments: impl ToRedisArgs) -> RedisResult<T> {
        let mut connection = self.connection().ok_or(io::Error::from(io::ErrorKind::NotConnected))?;
        self.call_on(&mut connection, action, arguments).await.inspect_err(|_| self.failed.notify_one())
    }

    async fn call_on<T: FromRedisValue>(
        &self,
        connection: &mut MultiplexedConnection,
        action: &str,
        arguments: impl ToRedisArgs,
    ) -> RedisResult<T> {
        let times = (LEASE.as_millis() as u64, EPOCH_LIFE.as_millis() as u64);
        let mut keys: Vec<_> = self.common_keys.lock().iter().cloned().collect();
        for _ in 0..MAX_ROUNDS {
            let (asked, mut call) = (Instant::now(), SCRIPT.key(&keys));
            call.arg((action, &self.node, &self.address, &self.first_epoch, times)).arg(&arguments);
            let (room_keys, common_keys, answer): (Vec<String>, Vec<String>, Value) =
                call.invoke_async(connection).await?;
            // A process that was paused finds the answer before it finds the timeout.
            if asked.elapsed() > CALL_TIMEOUT {
                break;
            }
            if room_keys.is_empty() && common_keys.is_empty() {
                return Ok(T::from_redis_value(answer)?);
            }
            self.remember(&common_keys);
            keys.extend(room_keys.into_iter().chain(common_keys));
        }
        Err(io::Error::from(io::ErrorKind::TimedOut).into())
    }

    fn remember(&self, keys: &[String]) {
        let mut common = self.common_keys.lock();
        if common.len() > MAX_COMMON_KEYS {
            common.clear();
        }
        common.extend(keys.iter().cloned());
    }
}

const NOTHING: &[&str] = &[];
