//! Plays the demo's arena from Rust: `game` talks to the server, `keys` steers and `view` draws.

mod game;
mod keys;
mod view;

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
    let world = game::join(&client, name);
    let keys = keys::Keys::listen(&window);

    let mut steered = (0.0, 0.0);
    loop {
        next_frame(&window).await?;
        let direction = keys.direction();
        if direction != steered && world.borrow().own_id.is_some() {
            game::steer(&client, direction).map_err(JsError::from)?;
            steered = direction;
        }
        view.draw(&world.borrow())?;
    }
}

fn next_frame(window: &Window) -> JsFuture {
    JsFuture::from(Promise::new(&mut |resolve, _| _ = window.request_animation_frame(&resolve)))
}
