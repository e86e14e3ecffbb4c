/// How far a player may fall behind and still catch up, and so how many inputs are kept.
const CATCH_UP: f64 = 500.0;
/// A longer queue is the backlog of a stall, not a cushion against jitter.
const CUSHION: f64 = 150.0;
/// Inputs that were never needed for this long are only delay.
const REVIEW: f64 = 1000.0;

/// Says when a room runs one player's inputs: one in each step, whatever the jitter, and never more on average.
///
/// It only counts them. The room keeps the inputs themselves, in order.
#[derive(Clone, Debug)]
pub struct InputQueue {
    limit: usize,
    cushion: usize,
    review_steps: usize,
    waiting: usize,
    /// The steps that had no input, which may be made up. It starts full, since the very first input may be late.
    credit: usize,
    /// The shortest that the queue has been since the last review, and how many steps ago that was.
    shortest: usize,
    unreviewed: usize,
    /// How many inputs the last review found spare.
    surplus: usize,
}

/// What to do with the oldest inputs in one step, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Due {
    /// How many to drop.
    pub dropped: usize,
    /// How many to run.
    pub run: usize,
}

impl InputQueue {
    /// For steps of this many milliseconds.
    pub fn new(step: f64) -> Self {
        let steps = |millis: f64, least| ((millis / step).round() as usize).max(least);
        Self {
            limit: steps(CATCH_UP, 2),
            cushion: steps(CUSHION, 2),
            review_steps: steps(REVIEW, 4),
            waiting: 0,
            credit: steps(CATCH_UP, 2),
            shortest: usize::MAX,
            unreviewed: 0,
            surplus: 0,
        }
    }

    /// Counts an input that has arrived. Returns whether the oldest must be dropped for it.
    pub fn push(&mut self) -> bool {
        let is_full = self.waiting == self.limit;
        self.waiting += usize::from(!is_full);
        is_full
    }

    /// Takes one step. A step with no input deepens the queue by one, which is how it comes to cover the jitter.
    /// `following` is how many more steps the room takes at this moment.
    pub fn step(&mut self, following: usize) -> Due {
        self.credit = (self.credit + 1).min(self.limit + 1);
        let hurries = self.waiting > self.cushion + following || (self.surplus > 0 && self.waiting > 1);
        self.surplus = if hurries { self.surplus.saturating_sub(1) } else { 0 };
        let taken = self.waiting.min(1 + usize::from(hurries));
        // Without credit the player's clock is fast, and the delay would grow for good.
        let run = taken.min(self.credit);
        self.waiting -= taken;
        self.credit -= run;
        self.review();
        Due { dropped: taken - run, run }
    }

    fn review(&mut self) {
        self.shortest = self.shortest.min(self.waiting);
        self.unreviewed += 1;
        if self.unreviewed == self.review_steps {
            // One stays, for an input that is a little later than any before it.
            self.surplus = self.shortest.saturating_sub(1);
            (self.shortest, self.unreviewed) = (usize::MAX, 0);
        }
    }
}
