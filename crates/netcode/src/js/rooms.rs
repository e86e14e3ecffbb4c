//! What `js/rooms/action/` and `js/server/action/` call.

use wasm_bindgen::prelude::*;

use super::fields;
use crate::{
    Error, Predictor, PredictorOptions,
    internal::{InputQueue, Playback, Timeline},
};

#[wasm_bindgen]
extern "C" {
    /// Works on the game's own objects.
    pub type ThingStepper;

    #[wasm_bindgen(method, catch)]
    fn step(this: &ThingStepper, thing: &JsValue, input: &JsValue) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method, catch)]
    fn numbers(this: &ThingStepper, thing: &JsValue) -> Result<Vec<f64>, JsValue>;
}

/// One of the game's objects, and those of its numbers that blend.
#[derive(Clone)]
struct Thing(JsValue, Vec<f64>);

impl Thing {
    fn new(object: JsValue, stepper: &ThingStepper) -> Result<Self, JsValue> {
        stepper.numbers(&object).map(|numbers| Self(object, numbers))
    }
}

impl AsRef<[f64]> for Thing {
    fn as_ref(&self) -> &[f64] {
        &self.1
    }
}

impl AsMut<[f64]> for Thing {
    fn as_mut(&mut self) -> &mut [f64] {
        &mut self.1
    }
}

fn step_with(stepper: &ThingStepper) -> impl FnMut(&mut Thing, &JsValue) -> Result<(), JsValue> {
    |thing, input| {
        // It may not be there: not yet spawned, or dead.
        if !thing.0.is_undefined() {
            *thing = Thing::new(stepper.step(&thing.0, input)?, stepper)?;
        }
        Ok(())
    }
}

#[wasm_bindgen]
struct RawPrediction(Predictor<Thing, JsValue>);

#[wasm_bindgen]
impl RawPrediction {
    #[wasm_bindgen(constructor)]
    pub fn new(kinds: &[u8], thing: JsValue, distance: f64, stepper: &ThingStepper) -> Result<Self, JsValue> {
        let options =
            PredictorOptions { teleport_distance: distance, max_pending: usize::MAX, ..PredictorOptions::default() };
        Ok(Self(Predictor::new(&fields(kinds)?, Thing::new(thing, stepper)?, options)?))
    }

    pub fn input(&mut self, input: JsValue, now: f64, stepper: &ThingStepper) -> Result<(), JsValue> {
        self.0.try_input(input, now, step_with(stepper)).map(drop)
    }

    /// Returns whether the prediction was wrong.
    pub fn reconcile(&mut self, done: u32, thing: JsValue, now: f64, stepper: &ThingStepper) -> Result<bool, JsValue> {
        let predicted = self.0.state().1.clone();
        self.0.try_reconcile(done, Thing::new(thing, stepper)?, now, step_with(stepper))?;
        Ok(self.0.state().1 != predicted)
    }

    pub fn snap(&mut self) {
        self.0.snap();
    }

    pub fn thing(&self) -> JsValue {
        self.0.state().0.clone()
    }

    pub fn sample(&self, now: f64) -> Result<Vec<f64>, Error> {
        Ok(self.0.sample(now)?.1)
    }

    pub fn pending(&self) -> usize {
        self.0.pending()
    }
}

#[wasm_bindgen]
struct RawPlayback(Playback);

#[wasm_bindgen]
impl RawPlayback {
    #[wasm_bindgen(constructor)]
    pub fn new(time: f64) -> Self {
        Self(Playback::new(time))
    }

    pub fn push(&mut self, time: f64, span: f64, now: f64) -> f64 {
        self.0.push(time, span, now)
    }

    pub fn advance(&mut self, now: f64) -> f64 {
        self.0.advance(now)
    }

    pub fn first(&self) -> f64 {
        self.0.timeline().first()
    }

    pub fn locate(&self, time: f64) -> f64 {
        self.0.timeline().locate(time)
    }
}

#[wasm_bindgen]
struct RawTimeline(Timeline);

#[wasm_bindgen]
impl RawTimeline {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self(Timeline::default())
    }

    pub fn push(&mut self, time: f64, span: f64, window: f64) -> f64 {
        self.0.forget_before(time - window);
        self.0.push(time, span)
    }

    pub fn first(&self) -> f64 {
        self.0.first()
    }

    pub fn rewind(&self, claim: f64, now: f64, window: f64) -> f64 {
        self.0.rewind(claim, now, window)
    }
}

#[wasm_bindgen]
struct RawInputQueue(InputQueue, usize);

#[wasm_bindgen]
impl RawInputQueue {
    #[wasm_bindgen(constructor)]
    pub fn new(step: f64) -> Self {
        Self(InputQueue::new(step), 0)
    }

    pub fn push(&mut self) -> bool {
        self.0.push()
    }

    /// Returns how many to run, after the `dropped` ones.
    pub fn step(&mut self, following: usize) -> usize {
        let due = self.0.step(following);
        self.1 = due.dropped;
        due.run
    }

    pub fn dropped(&self) -> usize {
        self.1
    }
}
