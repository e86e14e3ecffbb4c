//! A player's numbered inputs, waiting for the steps that will run them.

use std::collections::VecDeque;

use crate::movement::Steering;

/// A third of a second. It evens out a jittery link, and is the most that a burst can leave a player lagging.
const MAX_WAITING: usize = 20;

#[derive(Default)]
pub(crate) struct Inputs {
    waiting: VecDeque<Steering>,
    confirmed: u32,
}

impl Inputs {
    /// The number of the last input that was run or skipped.
    pub(crate) fn confirmed(&self) -> u32 {
        self.confirmed
    }

    /// The number that the next input must have.
    pub(crate) fn expected(&self) -> u32 {
        self.confirmed.wrapping_add(self.waiting.len() as u32 + 1)
    }

    /// Skips the oldest input if too many wait. The client sees it confirmed without effect, and corrects itself.
    pub(crate) fn push(&mut self, steering: Steering) {
        if self.waiting.len() == MAX_WAITING {
            self.take();
        }
        self.waiting.push_back(steering);
    }

    pub(crate) fn take(&mut self) -> Option<Steering> {
        let steering = self.waiting.pop_front()?;
        self.confirmed = self.confirmed.wrapping_add(1);
        Some(steering)
    }
}
