use crate::window::Window;

/// Inputs that are further apart are single events, and say nothing of a rate.
const LONGEST_STEP: f64 = 250.0;
/// Inputs that are closer were made in one frame, and are drawn as one step.
const SAME_FRAME: f64 = 2.0;

/// Tells how far the latest step has come, from the times of the inputs alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stride {
    gaps: Window<32>,
    last_input: Option<f64>,
    start: f64,
    length: f64,
}

impl Stride {
    /// Begins a step, and returns what was left of the one before at that moment.
    ///
    /// A game makes its inputs in frames, each up to a frame late. So a step starts where the last one ended.
    pub(crate) fn begin(&mut self, now: f64) -> f64 {
        if self.last_input.is_some_and(|last| (now - last).abs() < SAME_FRAME) {
            return 1.0;
        }
        let gap = self.last_input.replace(now).map(|last| (now - last).max(0.0)).filter(|&gap| gap <= LONGEST_STEP);
        if let Some(gap) = gap {
            self.gaps.push(gap);
        }
        let end = self.start + self.length;
        let start = if gap.is_some() && now - end < self.length { end.min(now) } else { now };
        let left = self.left(start);
        (self.start, self.length) = (start, self.gaps.mean(0, 100).unwrap_or(0.0));
        left
    }

    /// From 1 at the step's start to 0 at its end.
    pub(crate) fn left(&self, now: f64) -> f64 {
        if self.length > 0.0 { (1.0 - (now - self.start) / self.length).clamp(0.0, 1.0) } else { 0.0 }
    }
}
