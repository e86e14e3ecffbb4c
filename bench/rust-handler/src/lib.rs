//! The game of `bench/scenarios/receive.ts`, with its handlers in Rust on tickwire's public API.

use std::cell::Cell;
use std::rc::Rc;

use tickwire::{Client, Options};
use wasm_bindgen::prelude::*;

/// A client whose handlers add up the fields of every packet.
#[wasm_bindgen]
pub struct Game {
    _client: Client,
    sum: Rc<Cell<f64>>,
}

#[wasm_bindgen]
impl Game {
    /// Connects over `socket`, with a handler for each of `commands` commands from `first_cmd` on.
    #[wasm_bindgen(constructor)]
    pub fn new(socket: JsValue, first_cmd: u16, commands: u16) -> Result<Game, JsError> {
        let client = Client::new(Options::new("ws://127.0.0.1/unused").socket(move |_, _| Ok(socket.clone())))?;
        let sum = Rc::new(Cell::new(0.0));
        for kind in 0..commands {
            let sum = Rc::clone(&sum);
            let weight = f64::from(kind + 1);
            client.handle(first_cmd + kind, move |_, r| {
                let id = f64::from(r.read_i32()?);
                let position = f64::from(r.read_f32()?) + f64::from(r.read_f32()?) + f64::from(r.read_f32()?);
                sum.set(sum.get() + weight * id + position);
                Ok(())
            });
        }
        // Connecting starts at the call; the scenario opens the socket itself.
        drop(client.connect());
        Ok(Game { _client: client, sum })
    }

    /// The sum since the last call.
    pub fn take_sum(&self) -> f64 {
        self.sum.take()
    }
}
