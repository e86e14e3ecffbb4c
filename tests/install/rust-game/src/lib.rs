use tickwire::{Client, Options, RequestOptions};
use wasm_bindgen::prelude::*;

/// Sends a greeting through a relay room, and gives the other player's answer.
#[wasm_bindgen]
pub async fn play(url: String) -> Result<String, JsError> {
    let client = Client::new(Options::new(url))?;
    client.connect().await?;
    let answer = client.request_with(1, RequestOptions::new().reply(2), |w| w.write_utf("rust")).await?;
    let mut reader = answer.reader();
    reader.read_u32()?;
    Ok(reader.read_utf()?)
}
