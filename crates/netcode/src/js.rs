//! What `js/netcode/` calls. A state crosses the boundary as one array, and a frame's entities as one too.
#![allow(unreachable_pub, reason = "wasm-bindgen exports only methods that are `pub`")]

mod replica;
mod rooms;

use wasm_bindgen::prelude::*;

use crate::{Clock, Error, Field, Interpolator, InterpolatorOptions, Predictor, PredictorOptions};

#[wasm_bindgen(raw_module = "../netcode/error.ts")]
extern "C" {
    #[wasm_bindgen(js_name = makeError)]
    fn make_error(code: &str, message: &str) -> JsValue;
}

#[wasm_bindgen]
extern "C" {
    /// The game's step function, wrapped to work on arrays.
    pub type Stepper;

    #[wasm_bindgen(method, catch)]
    fn step(this: &Stepper, state: &[f64], input: &JsValue) -> Result<Vec<f64>, JsValue>;
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        make_error(error.code(), &error.to_string())
    }
}

/// In the order of `KINDS` in `js/netcode/fields.ts`.
fn fields(kinds: &[u8]) -> Result<Vec<Field>, Error> {
    const KINDS: [Field; 4] = [Field::Linear, Field::Radians, Field::Degrees, Field::Discrete];
    let unknown = Error::BadOption(r#"a field must be "linear", "radians", "degrees" or "discrete""#);
    kinds.iter().map(|&kind| KINDS.get(usize::from(kind)).copied().ok_or(unknown)).collect()
}

fn whole(value: f64) -> Option<u32> {
    Some(value as u32).filter(|&whole| f64::from(whole) == value)
}

/// What is no count becomes 0, which the options refuse.
fn limit(value: Option<f64>, default: usize) -> usize {
    value.map_or(default, |value| whole(value).unwrap_or(0) as usize)
}

#[wasm_bindgen]
struct RawClock(Clock);

#[wasm_bindgen]
impl RawClock {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self(Clock::new())
    }

    pub fn add_sample(&mut self, sent_at: f64, server_time: f64, received_at: f64) -> Result<(), Error> {
        self.0.add_sample(sent_at, server_time, received_at)
    }

    pub fn now(&mut self, now: f64) -> Result<Option<f64>, Error> {
        self.0.now(now)
    }

    pub fn offset(&self) -> Option<f64> {
        self.0.offset()
    }

    pub fn round_trip(&self) -> Option<f64> {
        self.0.round_trip()
    }

    pub fn next_ping(&mut self) -> f64 {
        self.0.next_ping()
    }

    pub fn hurry(&mut self) {
        self.0.hurry();
    }
}

#[wasm_bindgen]
struct RawInterpolator(Interpolator<u32, Vec<f64>>);

#[wasm_bindgen]
impl RawInterpolator {
    #[wasm_bindgen(constructor)]
    pub fn new(
        kinds: &[u8],
        min_delay: Option<f64>,
        max_delay: Option<f64>,
        max_extrapolation: Option<f64>,
        teleport_distance: Option<f64>,
        max_entities: Option<f64>,
    ) -> Result<Self, Error> {
        let default = InterpolatorOptions::default();
        let options = InterpolatorOptions {
            // A bound that is given moves the other's default out of its way.
            min_delay: min_delay.unwrap_or(default.min_delay.min(max_delay.unwrap_or(f64::INFINITY).max(0.0))),
            max_delay: max_delay.unwrap_or(default.max_delay.max(min_delay.unwrap_or(0.0))),
            max_extrapolation: max_extrapolation.unwrap_or(default.max_extrapolation),
            teleport_distance: teleport_distance.unwrap_or(default.teleport_distance),
            max_entities: limit(max_entities, default.max_entities),
        };
        Interpolator::new(&fields(kinds)?, options).map(Self)
    }

    pub fn push(&mut self, id: u32, time: f64, state: Vec<f64>, now: f64, teleport: bool) -> Result<bool, Error> {
        if teleport { self.0.teleport(id, time, state, now) } else { self.0.push(id, time, state, now) }
    }

    pub fn remove(&mut self, id: u32) {
        self.0.remove(&id);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// All states, end to end, in the order of their ids.
    pub fn sample(&mut self, now: f64) -> Result<Vec<f64>, Error> {
        Ok(self.0.sample(now)?.flat_map(|(_, state)| state).collect())
    }

    pub fn delay(&self) -> f64 {
        self.0.delay()
    }

    pub fn render_time(&self) -> Option<f64> {
        self.0.render_time()
    }
}

#[wasm_bindgen]
struct RawPredictor(Predictor<Vec<f64>, JsValue>);

/// The stepper is lent for each call: kept here, it would stop JavaScript from collecting the predictor.
fn step_with(stepper: &Stepper) -> impl FnMut(&mut Vec<f64>, &JsValue) -> Result<(), JsValue> {
    |state, input| stepper.step(state, input).map(|next| *state = next)
}

#[wasm_bindgen]
impl RawPredictor {
    #[wasm_bindgen(constructor)]
    pub fn new(
        kinds: &[u8],
        state: Vec<f64>,
        smoothing: Option<f64>,
        teleport_distance: Option<f64>,
        max_pending: Option<f64>,
    ) -> Result<Self, Error> {
        let default = PredictorOptions::default();
        let options = PredictorOptions {
            smoothing: smoothing.unwrap_or(default.smoothing),
            teleport_distance: teleport_distance.unwrap_or(default.teleport_distance),
            max_pending: limit(max_pending, default.max_pending),
        };
        Predictor::new(&fields(kinds)?, state, options).map(Self)
    }

    /// A full queue is the network's doing, so it must not throw into a frame loop.
    pub fn input(&mut self, input: JsValue, now: f64, stepper: &Stepper) -> Result<Option<u32>, JsValue> {
        if self.0.is_full() { Ok(None) } else { self.0.try_input(input, now, step_with(stepper)).map(Some) }
    }

    pub fn reconcile(&mut self, confirmed: f64, state: Vec<f64>, now: f64, stepper: &Stepper) -> Result<bool, JsValue> {
        let confirmed =
            whole(confirmed).ok_or(Error::BadArgument("an input's number must be a 32-bit unsigned integer"))?;
        self.0.try_reconcile(confirmed, state, now, step_with(stepper))
    }

    pub fn sample(&self, now: f64) -> Result<Vec<f64>, Error> {
        self.0.sample(now)
    }

    pub fn state(&self) -> Vec<f64> {
        self.0.state().clone()
    }

    pub fn pending(&self) -> usize {
        self.0.pending()
    }

    pub fn reset(&mut self, state: Vec<f64>) -> Result<(), Error> {
        self.0.reset(state)
    }
}
