//! All that the server has said, and where that puts each ball on the screen.

use std::collections::BTreeMap;

use tickwire_netcode::{Error, Field, Interpolator, InterpolatorOptions};

use crate::movement::Steering;
use crate::pilot::Pilot;

/// x and y.
pub(crate) type Place = [f64; 2];

pub(crate) struct Ball {
    pub(crate) shown: Place,
    pub(crate) hue: u16,
    pub(crate) name: String,
    pub(crate) score: u16,
    pub(crate) is_away: bool,
}

pub(crate) struct World {
    pub(crate) own_id: Option<i32>,
    pub(crate) balls: BTreeMap<i32, Ball>,
    pub(crate) gems: BTreeMap<u32, Place>,
    /// The snapshots, between which the balls are drawn.
    pub(crate) past: Interpolator<i32, Place>,
    /// Exists once the own ball has appeared.
    pub(crate) pilot: Option<Pilot>,
    /// Why the player is not playing.
    pub(crate) problem: Option<String>,
    /// The names of those who won the last round, once one has ended.
    pub(crate) winners: Option<Vec<String>>,
}

impl Default for World {
    fn default() -> Self {
        let mut options = InterpolatorOptions::default();
        // A ball whose snapshots are late waits for them: a guess that overshot would have to step back.
        options.max_extrapolation = 0.0;
        Self {
            own_id: None,
            balls: BTreeMap::new(),
            gems: BTreeMap::new(),
            past: Interpolator::new(&[Field::Linear; 2], options).expect("the options are in range"),
            pilot: None,
            problem: None,
            winners: None,
        }
    }
}

impl World {
    pub(crate) fn add(&mut self, id: i32, ball: Ball) -> Result<(), Error> {
        if self.own_id == Some(id) {
            self.pilot = Some(Pilot::new(ball.shown)?);
        }
        self.balls.insert(id, ball);
        Ok(())
    }

    pub(crate) fn remove(&mut self, id: i32) {
        self.balls.remove(&id);
        self.past.remove(&id);
    }

    pub(crate) fn end_round(&mut self, winners: &[i32]) {
        self.winners = Some(winners.iter().filter_map(|id| Some(self.balls.get(id)?.name.clone())).collect());
        self.balls.values_mut().for_each(|ball| ball.score = 0);
    }

    /// Places every ball for the frame at `now`, and returns the inputs to send.
    pub(crate) fn advance(
        &mut self,
        steering: Steering,
        elapsed: f64,
        now: f64,
    ) -> Result<Vec<(u32, Steering)>, Error> {
        for (id, place) in self.past.sample(now)? {
            self.balls.entry(*id).and_modify(|ball| ball.shown = place);
        }
        let own = self.own_id.and_then(|id| self.balls.get_mut(&id));
        let (Some(own), Some(pilot)) = (own, &mut self.pilot) else { return Ok(Vec::new()) };
        let inputs = pilot.steer(steering, elapsed, now)?;
        own.shown = pilot.sample(now)?;
        Ok(inputs)
    }
}
