//! Plays the demo's arena from Rust: `game` talks to the server, `world` and `pilot` smooth what it says, `keys`
//! steers and `view` draws.

mod game;
mod keys;
// A game in Rust predicts with the very code that its server runs.
#[path = "../../../crates/server/examples/arena/movement.rs"]
mod movement;
mod pilot;
mod view;
mod world;

use js_sys::Promise;
use tickwire::{Client, Options};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{UrlSearchParams, Window};

/// Runs for as long as the page is open, and so keeps the client and the key listeners alive.
#[wasm_bindgen(start)]
async fn start() -> Result<(), JsValue> {
    let window = web_sys::window().ok_or("the game needs a window")?;
    let query = UrlSearchParams::new_with_str(&window.location().search()?)?;
    let server = query.get("server").unwrap_or_else(|| "ws://127.0.0.1:8084".into());
    let name = query.get("name").unwrap_or_else(|| "Ferris".into());

    let view = view::View::new(&window)?;
    let client = Client::new(Options::new(format!("{server}/rooms/arena/main"))).map_err(JsError::from)?;
    let clock = window.performance().ok_or("the window has no clock")?;
    let world = game::join(&client, name, &clock);
    let keys = keys::Keys::listen(&window);

    let mut previous = clock.now();
    loop {
        next_frame(&window).await?;
        let now = clock.now();
        let inputs = world.borrow_mut().advance(keys.steering(), now - previous, now).map_err(JsError::from)?;
        for (number, steering) in inputs {
            game::send_input(&client, number, steering).map_err(JsError::from)?;
        }
        view.draw(&world.borrow())?;
        previous = now;
    }
}

fn next_frame(window: &Window) -> JsFuture {
    JsFuture::from(Promise::new(&mut |resolve, _| _ = window.request_animation_frame(&resolve)))
}
