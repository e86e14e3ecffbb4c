//! The decoder of shared state. It is in this wasm, since a page that needs one tends to need the other.

use std::mem;

use tickwire_sync::{Applied, Error, Replica, Schema};
use wasm_bindgen::prelude::*;

use super::make_error;

/// The getters tell of the last update, once.
#[wasm_bindgen]
struct RawReplica(Replica, Applied);

#[wasm_bindgen]
impl RawReplica {
    #[wasm_bindgen(constructor)]
    pub fn new(schema: &[f64]) -> Result<Self, JsValue> {
        Ok(Self(Replica::new(Schema::parse(schema).map_err(bad_message)?), Applied::default()))
    }

    pub fn apply(&mut self, update: &[u8]) -> Result<(), JsValue> {
        self.1 = self.0.apply(update).map_err(bad_message)?;
        Ok(())
    }

    pub fn time(&self) -> f64 {
        self.1.moment.time as f64
    }

    pub fn span(&self) -> f64 {
        self.1.moment.span as f64
    }

    pub fn numbers(&mut self) -> Vec<f64> {
        mem::take(&mut self.1.changes.numbers)
    }

    pub fn bytes(&mut self) -> Vec<u8> {
        mem::take(&mut self.1.changes.bytes)
    }

    pub fn sizes(&mut self) -> Vec<u32> {
        mem::take(&mut self.1.sizes)
    }
}

fn bad_message(error: Error) -> JsValue {
    make_error("BAD_MESSAGE", error.message())
}
