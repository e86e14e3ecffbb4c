use std::collections::VecDeque;

use crate::error::{Error, check_duration, check_number, check_option};
use crate::state::{Field, Shape, State, moved};
use crate::stride::Stride;

/// The settings of a [`Predictor`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PredictorOptions {
    /// The time over which a correction fades; 0 shows it at once. Default: 200 ms.
    pub smoothing: f64,
    /// A longer correction is shown at once. Default: infinity.
    pub teleport_distance: f64,
    /// How many inputs may await confirmation. Default: 1,024.
    pub max_pending: usize,
}

impl Default for PredictorOptions {
    fn default() -> Self {
        Self { smoothing: 200.0, teleport_distance: f64::INFINITY, max_pending: 1024 }
    }
}

/// Moves the local player at once, and squares that with the server's word when it comes.
///
/// `step` must do to a state what the server does for one input, and nothing else: it runs again on every replay.
#[derive(Clone, Debug)]
pub struct Predictor<S, Input> {
    shape: Shape,
    options: PredictorOptions,
    state: S,
    pending: VecDeque<Input>,
    confirmed: u32,
    /// What was drawn minus what was predicted, at `corrected_at`.
    correction: Vec<f64>,
    corrected_at: f64,
    /// What was drawn minus what was predicted, at the start of the latest step.
    trail: Vec<f64>,
    stride: Stride,
}

impl<S: State, Input> Predictor<S, Input> {
    /// A predictor that starts from `state`.
    pub fn new(fields: &[Field], state: S, options: PredictorOptions) -> Result<Self, Error> {
        check_duration(options.smoothing, "the smoothing time must be finite, and 0 or more")?;
        check_option(options.max_pending > 0, "the input limit must be a whole number above 0")?;
        let shape = Shape::new(fields, options.teleport_distance)?;
        shape.check(&state)?;
        Ok(Self {
            shape,
            options,
            state,
            pending: VecDeque::new(),
            confirmed: 0,
            correction: vec![],
            corrected_at: 0.0,
            trail: vec![],
            stride: Stride::default(),
        })
    }

    /// Applies an input that was made `now`, and returns its number, to be sent with it. Numbers start at 1 and wrap.
    pub fn input(&mut self, input: Input, now: f64, step: impl FnMut(&mut S, &Input)) -> Result<u32, Error> {
        self.try_input(input, now, infallible(step))
    }

    /// Takes the server's `state` after input number `confirmed` (0 before any), and replays the later inputs.
    /// Returns false, and does nothing, if a later input was confirmed before.
    pub fn reconcile(
        &mut self,
        confirmed: u32,
        state: S,
        now: f64,
        step: impl FnMut(&mut S, &Input),
    ) -> Result<bool, Error> {
        self.try_reconcile(confirmed, state, now, infallible(step))
    }

    /// The state to draw `now`: part of the way through the latest step, plus what is left of earlier corrections.
    pub fn sample(&self, now: f64) -> Result<S, Error> {
        Ok(moved(&self.corrected(now)?, self.trail.iter().copied(), self.stride.left(now)))
    }

    /// Shows the prediction as it is, with no fade, as after a teleport.
    pub fn snap(&mut self) {
        self.correction.clear();
        self.trail.clear();
    }

    fn corrected(&self, now: f64) -> Result<S, Error> {
        check_number(now, "now")?;
        let (elapsed, smoothing) = ((now - self.corrected_at).max(0.0), self.options.smoothing);
        let left = if elapsed < smoothing { 1.0 - elapsed / smoothing } else { 0.0 };
        Ok(moved(&self.state, self.correction.iter().copied(), left * left))
    }

    /// The prediction without smoothing, for the game's logic.
    pub fn state(&self) -> &S {
        &self.state
    }

    /// How many inputs the server has not confirmed.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// Starts again from `state`, with input number 1, as is needed for a new session.
    pub fn reset(&mut self, state: S) -> Result<(), Error> {
        self.shape.check(&state)?;
        self.state = state;
        self.pending.clear();
        self.snap();
        self.confirmed = 0;
        Ok(())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.pending.len() >= self.options.max_pending
    }

    pub(crate) fn try_input<E: From<Error>>(
        &mut self,
        input: Input,
        now: f64,
        mut step: impl FnMut(&mut S, &Input) -> Result<(), E>,
    ) -> Result<u32, E> {
        if self.is_full() {
            return Err(Error::TooManyInputs.into());
        }
        check_number(now, "now")?;
        let mut state = self.state.clone();
        step(&mut state, &input)?;
        self.shape.check(&state)?;
        let drawn = moved(&self.state, self.trail.drain(..), self.stride.begin(now));
        if !self.shape.is_teleport(&self.state, &state) {
            self.trail.extend(self.shape.changes(&state, &drawn));
        }
        self.state = state;
        self.pending.push_back(input);
        Ok(self.confirmed.wrapping_add(self.pending.len() as u32))
    }

    pub(crate) fn try_reconcile<E: From<Error>>(
        &mut self,
        confirmed: u32,
        mut state: S,
        now: f64,
        mut step: impl FnMut(&mut S, &Input) -> Result<(), E>,
    ) -> Result<bool, E> {
        self.shape.check(&state)?;
        let drawn = self.corrected(now)?;
        let Ok(done) = usize::try_from(confirmed.wrapping_sub(self.confirmed).cast_signed()) else { return Ok(false) };
        if done > self.pending.len() {
            return Err(Error::BadArgument("the server confirmed an input that was never made").into());
        }
        for input in self.pending.iter().skip(done) {
            step(&mut state, input)?;
            self.shape.check(&state)?;
        }
        self.pending.drain(..done);
        self.confirmed = confirmed;
        // A right prediction leaves the fade that is under way to finish on time.
        if state.as_ref() != self.state.as_ref() {
            self.correction.clear();
            if !self.shape.is_teleport(&self.state, &state) {
                self.correction.extend(self.shape.changes(&state, &drawn));
            }
            self.corrected_at = now;
        }
        self.state = state;
        Ok(true)
    }
}

fn infallible<S, Input>(mut step: impl FnMut(&mut S, &Input)) -> impl FnMut(&mut S, &Input) -> Result<(), Error> {
    move |state, input| {
        step(state, input);
        Ok(())
    }
}
