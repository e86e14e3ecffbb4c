use std::collections::VecDeque;

use crate::error::{Error, check_duration, check_number, check_option};
use crate::playhead::{EASING, JUMP, Playhead};
use crate::state::{Field, Shape, State, moved};

/// Per entity: two seconds at 128 ticks a second.
const MAX_SNAPSHOTS: usize = 256;
/// An entity that the server leaves out for this long after its extrapolation has ended is taken to be at rest.
const REST: f64 = 500.0;
/// The time of a snapshot from an abandoned timeline. It is shown until the entity's next.
const ABANDONED: f64 = f64::NEG_INFINITY;

/// The settings of an [`Interpolator`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InterpolatorOptions {
    /// The least render delay. Default: 50 ms.
    pub min_delay: f64,
    /// The greatest render delay. Default: 500 ms.
    pub max_delay: f64,
    /// How long an entity moves on after its last snapshot. Default: 100 ms.
    pub max_extrapolation: f64,
    /// A longer move between two snapshots is a teleport. Default: infinity.
    pub teleport_distance: f64,
    /// How many entities there may be. Default: 10,000.
    pub max_entities: usize,
}

impl Default for InterpolatorOptions {
    fn default() -> Self {
        Self {
            min_delay: 50.0,
            max_delay: 500.0,
            max_extrapolation: 100.0,
            teleport_distance: f64::INFINITY,
            max_entities: 10_000,
        }
    }
}

#[derive(Clone, Debug)]
struct Snapshot<S> {
    time: f64,
    state: S,
    teleported: bool,
}

/// Shows remote entities slightly in the past, between two of the server's snapshots.
#[derive(Clone, Debug)]
pub struct Interpolator<Id, S> {
    shape: Shape,
    options: InterpolatorOptions,
    playhead: Playhead,
    /// Sorted by id; a `BTreeMap` would add kilobytes to the wasm.
    entities: Vec<(Id, VecDeque<Snapshot<S>>)>,
}

impl<Id: Ord, S: State> Interpolator<Id, S> {
    /// An interpolator with no entities, for states with these fields.
    pub fn new(fields: &[Field], options: InterpolatorOptions) -> Result<Self, Error> {
        check_duration(options.min_delay, "the least delay must be finite, and 0 or more")?;
        check_duration(
            options.max_delay - options.min_delay,
            "the greatest delay must be finite, not below the least",
        )?;
        check_duration(options.max_extrapolation, "the extrapolation limit must be finite, and 0 or more")?;
        check_option(options.max_entities > 0, "the entity limit must be a whole number above 0")?;
        let shape = Shape::new(fields, options.teleport_distance)?;
        Ok(Self { shape, options, playhead: Playhead::default(), entities: Vec::new() })
    }

    /// Adds a snapshot that arrived `now`. Returns false, and ignores it, if the entity has a later one.
    /// One with the same time replaces the last.
    ///
    /// When all snapshots have been over a second late for half a second, as after a server's restart, they begin a
    /// new timeline.
    pub fn push(&mut self, id: Id, server_time: f64, state: S, now: f64) -> Result<bool, Error> {
        self.add(id, Snapshot { time: server_time, state, teleported: false }, now)
    }

    /// Like [`push`](Self::push), but the entity jumps to this state when its time comes.
    pub fn teleport(&mut self, id: Id, server_time: f64, state: S, now: f64) -> Result<bool, Error> {
        self.add(id, Snapshot { time: server_time, state, teleported: true }, now)
    }

    /// Forgets an entity. Returns whether it was there.
    pub fn remove(&mut self, id: &Id) -> bool {
        self.find(id).map(|index| self.entities.remove(index)).is_ok()
    }

    /// Forgets all entities and the server's timeline, as is needed on joining another room.
    pub fn clear(&mut self) {
        self.entities.clear();
        self.playhead = Playhead::default();
    }

    /// Every entity as it should be drawn `now`, in the order of their ids.
    pub fn sample(&mut self, now: f64) -> Result<impl Iterator<Item = (&Id, S)>, Error> {
        check_number(now, "now")?;
        self.playhead.advance(now, self.delay());
        let this = &*self;
        Ok(this
            .entities
            .iter()
            .filter_map(|(id, snapshots)| Some((id, this.state_at(snapshots, this.render_time()?)?))))
    }

    /// The render delay that is being aimed at, on top of the network's least latency.
    pub fn delay(&self) -> f64 {
        self.playhead.needed_delay().max(self.options.min_delay).min(self.options.max_delay)
    }

    /// The server time that the last [`sample`](Self::sample) showed, which a server needs to judge a shot.
    pub fn render_time(&self) -> Option<f64> {
        self.playhead.time()
    }

    fn find(&self, id: &Id) -> Result<usize, usize> {
        self.entities.binary_search_by(|(other, _)| other.cmp(id))
    }

    fn add(&mut self, id: Id, mut snapshot: Snapshot<S>, now: f64) -> Result<bool, Error> {
        check_number(snapshot.time, "the server's time")?;
        check_number(now, "now")?;
        self.shape.check(&snapshot.state)?;
        let index = match self.find(&id) {
            Ok(index) => index,
            Err(_) if self.entities.len() >= self.options.max_entities => return Err(Error::TooManyEntities),
            Err(index) => {
                self.entities.insert(index, (id, VecDeque::new()));
                index
            }
        };
        if self.playhead.loses_track(snapshot.time, now) {
            self.abandon_timeline();
        }
        let snapshots = &mut self.entities[index].1;
        match snapshots.back() {
            Some(last) if last.time == ABANDONED => snapshots.clear(),
            Some(last) if last.time > snapshot.time => return Ok(false),
            Some(last) if last.time == snapshot.time => {
                snapshot.teleported |= last.teleported;
                snapshots.pop_back();
            }
            _ => {}
        }
        let last = snapshots.back();
        snapshot.teleported |= last.is_some_and(|last| self.shape.is_teleport(&last.state, &snapshot.state));
        self.playhead.arrived(snapshot.time, last.map(|last| snapshot.time - last.time), now);
        // In a hidden tab the playhead stands still, but it will never come back further behind than this.
        let out_of_reach = snapshot.time - self.options.max_delay - JUMP;
        let passed = self.playhead.time().map_or(out_of_reach, |time| time.max(out_of_reach));
        snapshots.push_back(snapshot);
        while snapshots.len() > MAX_SNAPSHOTS || snapshots.get(2).is_some_and(|third| third.time <= passed) {
            snapshots.pop_front();
        }
        Ok(true)
    }

    fn abandon_timeline(&mut self) {
        self.playhead = Playhead::default();
        for (_, snapshots) in &mut self.entities {
            if let Some(last) = snapshots.pop_back() {
                snapshots.clear();
                snapshots.push_back(Snapshot { time: ABANDONED, ..last });
            }
        }
    }

    fn state_at(&self, snapshots: &VecDeque<Snapshot<S>>, time: f64) -> Option<S> {
        let passed = snapshots.partition_point(|snapshot| snapshot.time <= time);
        let base = snapshots.get(passed.saturating_sub(1))?;
        // Past the last snapshot, the last two give the velocity.
        let next = passed.min(snapshots.len() - 1);
        if next == 0 || snapshots[next].teleported {
            return Some(base.state.clone());
        }
        let (from, to) = (&snapshots[next - 1], &snapshots[next]);
        let limit = to.time + self.options.max_extrapolation;
        // Only other entities' snapshots can tell a rest, which takes the guess back, from a stall, which must not.
        let rested = ((time.min(self.playhead.newest()?) - limit - REST) / EASING).clamp(0.0, 1.0);
        let elapsed = (time.min(limit) - base.time) * (1.0 - rested);
        // The floor keeps the share finite for snapshots that are absurdly close in time.
        let share = elapsed / (to.time - from.time).max(f64::EPSILON);
        Some(moved(&base.state, self.shape.changes(&from.state, &to.state), share))
    }
}
