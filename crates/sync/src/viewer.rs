//! One player on the server.

use crate::{
    View, World,
    baseline::{Baseline, Difference},
    budget::Budget,
    coding::{Encoder, TimeModel, check_byte},
};

/// Encodes one player's updates. Their bytes depend on nothing that the player may not see.
pub struct Viewer {
    baselines: Vec<Baseline>,
    time: TimeModel,
    /// That of the last update, if there was one.
    check: Option<u8>,
    budget: Option<Budget>,
}

impl Viewer {
    /// A player who has nothing yet. With a budget in bytes a second, entries may wait after the first update.
    pub fn new(world: &World, budget: Option<f64>) -> Self {
        Self {
            baselines: world.schema.0.iter().map(Baseline::new).collect(),
            time: TimeModel::default(),
            check: None,
            budget: budget.map(Budget::new),
        }
    }

    /// The next update, unless there is nothing to tell. `views` must be of the world as it is now, and `now` is any
    /// steady clock in milliseconds.
    pub fn update(&mut self, world: &World, views: &[View], now: f64) -> Option<Vec<u8>> {
        let tables = self.baselines.iter_mut().zip(&world.tables).zip(views);
        let mut differences: Vec<_> = tables.map(|((baseline, table), view)| baseline.compare(table, view)).collect();
        if let Some(budget) = self.budget.as_mut().filter(|_| self.check.is_some()) {
            budget.select(world, views, &mut differences, now);
        }
        if self.check.is_some() && differences.iter().all(Difference::is_empty) {
            return None;
        }

        let mut encoder = Encoder::new();
        self.time.write(&mut encoder, world.moment);
        for ((baseline, table), difference) in self.baselines.iter_mut().zip(&world.tables).zip(&differences) {
            baseline.write(&mut encoder, table, difference);
        }
        let mut update = encoder.finish();
        let check = check_byte(self.check.unwrap_or(0), &update);
        update.push(check);
        self.check = Some(check);
        self.budget.iter_mut().for_each(|budget| budget.spend(update.len()));
        Some(update)
    }

    /// Whether the budget has held entries back, so that a later update has news even if the world has none.
    pub fn is_behind(&self) -> bool {
        self.budget.as_ref().is_some_and(Budget::is_behind)
    }
}
