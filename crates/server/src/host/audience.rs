//! A room's shared state, and the pace at which each player is sent it.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use serde::Deserialize;
use tickwire_sync::{Error, Schema, Tape, View, Viewer, World};
use tokio::{task::JoinSet, time::Instant};

use crate::{lobby::state_packets, session::Outbox};

/// How often an update asks to be acknowledged.
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
/// How long that may take before the player is sent no more.
const PATIENCE: Duration = Duration::from_secs(1);
/// Nothing follows an update of this size until it has arrived.
const LARGE_UPDATE: usize = 256 << 10;
/// So many numbers and bytes take about a millisecond to encode.
const LARGE_STATE: usize = 20_000;
/// How soon what a budget held back is tried again, if no change comes first.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// What a kind of room shares.
#[derive(Clone, Deserialize)]
pub(super) struct StateConfig {
    #[serde(deserialize_with = "parse_schema")]
    schema: Arc<Schema>,
    radii: Vec<Option<f64>>,
    budget: Option<f64>,
}

fn parse_schema<'de, D: serde::Deserializer<'de>>(numbers: D) -> Result<Arc<Schema>, D::Error> {
    Schema::parse(&Vec::deserialize(numbers)?).map(Arc::new).map_err(serde::de::Error::custom)
}

pub(super) struct Audience {
    /// It is copied only if it changes while a first state is being encoded.
    world: Arc<World>,
    budget: Option<f64>,
    /// What each player sees of the world as it is.
    views: BTreeMap<u32, Vec<View>>,
    watchers: BTreeMap<u32, Watcher>,
    started: Instant,
    retry: Option<Instant>,
    encoding: JoinSet<(u32, Viewer, Option<Vec<u8>>)>,
}

struct Watcher {
    /// None until a large first state is encoded.
    viewer: Option<Viewer>,
    outbox: Arc<Outbox>,
    /// When each acknowledgement that is still owed becomes overdue.
    probes: VecDeque<Instant>,
    next_probe: Instant,
    /// Whether they have missed a change. Their messages then wait too, since they must not overtake it.
    is_stalled: bool,
    has_state: bool,
}

impl Audience {
    pub(super) fn new(StateConfig { schema, radii, budget }: &StateConfig) -> Self {
        Self {
            world: Arc::new(World::new(schema.clone(), radii)),
            budget: *budget,
            views: BTreeMap::new(),
            watchers: BTreeMap::new(),
            started: Instant::now(),
            retry: None,
            encoding: JoinSet::new(),
        }
    }

    /// Takes the world's changes, and then a count of players, each with their id and views.
    pub(super) fn publish(&mut self, tape: &Tape) -> Result<(), Error> {
        let tape = &mut tape.reader();
        self.views.clear();
        Arc::make_mut(&mut self.world).apply(tape)?;
        for _ in 0..tape.count()? {
            self.views.insert(tape.count()? as u32, View::read_all(&self.world, tape)?);
        }
        self.watchers.retain(|id, _| self.views.contains_key(id));
        self.update_all();
        Ok(())
    }

    /// Sends the first state, unless the host has refused the player.
    pub(super) fn add(&mut self, id: u32, outbox: Arc<Outbox>) {
        let Some(views) = self.views.get(&id) else { return };
        let is_large = self.world.shows_more_than(views, LARGE_STATE);
        let (viewer, next_probe) =
            ((!is_large).then(|| Viewer::new(&self.world, self.budget)), Instant::now() + PROBE_INTERVAL);
        self.watchers.insert(
            id,
            Watcher { viewer, outbox, probes: VecDeque::new(), next_probe, is_stalled: false, has_state: false },
        );
        self.update(id);
        self.encode_next();
    }

    /// Waits for a large first state to be encoded, and sends it. Cancel safe.
    pub(super) async fn send_encoded(&mut self) -> Option<()> {
        let (id, viewer, update) = self.encoding.join_next().await?.expect("encoding does not panic");
        if let Some(watcher) = self.watchers.get_mut(&id) {
            watcher.viewer = Some(viewer);
            watcher.send(update, Instant::now());
            self.update(id);
        }
        self.encode_next();
        Some(())
    }

    /// On another thread, since it would stall every room of this one, and one at a time, to leave the cores to those.
    fn encode_next(&mut self) {
        let waiting = self.watchers.iter().find(|(_, watcher)| watcher.viewer.is_none());
        let Some((&id, _)) = waiting.filter(|_| self.encoding.is_empty()) else { return };
        let (world, views, budget) =
            (self.world.clone(), self.views.get(&id).cloned().unwrap_or_default(), self.budget);
        self.encoding.spawn_blocking(move || {
            let mut viewer = Viewer::new(&world, budget);
            let update = viewer.update(&world, &views, 0.0);
            (id, viewer, update)
        });
    }

    /// A stalled player still gets the last state, ahead of their last messages.
    pub(super) fn remove(&mut self, id: u32) {
        self.watchers.entry(id).and_modify(|watcher| watcher.probes.clear());
        self.catch_up(id);
        self.watchers.remove(&id);
    }

    pub(super) fn acknowledge(&mut self, id: u32) {
        self.watchers.entry(id).and_modify(|watcher| _ = watcher.probes.pop_front());
        self.catch_up(id);
    }

    /// When [`update_all`](Self::update_all) is due.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.retry
    }

    pub(super) fn update_all(&mut self) {
        self.retry = None;
        self.watchers.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.update(id));
    }

    /// Lets the updates leave, with whatever was sent behind them.
    pub(super) fn release(&self) {
        self.watchers.values().for_each(|watcher| watcher.outbox.release());
    }

    fn catch_up(&mut self, id: u32) {
        if self.watchers.get(&id).is_some_and(|watcher| watcher.is_stalled) {
            self.update(id);
        }
    }

    fn update(&mut self, id: u32) {
        let (Some(watcher), Some(views)) = (self.watchers.get_mut(&id), self.views.get(&id)) else { return };
        let now = Instant::now();
        watcher.is_stalled = watcher.probes.iter().any(|&overdue| overdue <= now);
        let Some(viewer) = watcher.viewer.as_mut().filter(|_| !watcher.is_stalled) else {
            return watcher.outbox.hold();
        };
        let update = viewer.update(&self.world, views, (now - self.started).as_secs_f64() * 1000.0);
        if viewer.is_behind() {
            self.retry.get_or_insert(now + RETRY_INTERVAL);
        }
        watcher.send(update, now);
        watcher.outbox.end_hold();
    }
}

impl Watcher {
    fn send(&mut self, update: Option<Vec<u8>>, now: Instant) {
        if let Some(update) = update {
            let packets = state_packets(&update, self.probe(now, update.len()), !self.has_state);
            self.has_state = true;
            self.outbox.put_ahead(&packets);
        }
    }

    /// Whether an update of this size asks to be acknowledged.
    fn probe(&mut self, now: Instant, size: usize) -> bool {
        let is_large = size >= LARGE_UPDATE;
        let asks = is_large || now >= self.next_probe;
        if asks {
            self.probes.push_back(if is_large { now } else { now + PATIENCE });
            self.next_probe = now + PROBE_INTERVAL;
        }
        asks
    }
}
