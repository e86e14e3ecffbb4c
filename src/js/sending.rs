//! The methods of [`Core`] that send.

use js_sys::Array;
use tickwire_proto::Cmd;
use tickwire_proto::internal::{Expectation, Marks, PacketRef};
use wasm_bindgen::prelude::*;

use super::Core;
use super::values::{Thrown, items, number, to_cmd, to_header, to_parts};
use crate::plain::get;

/// The numbers that `js/bridge/stage.ts` keeps for each packet.
const STAGED_NUMBERS: usize = 5;

#[wasm_bindgen]
impl Core {
    /// Queues a packet, and returns whether it was accepted.
    pub fn send(
        &self,
        cmd: &JsValue,
        body: &[u8],
        header: Option<Array>,
        latest: &JsValue,
        ttl: Option<f64>,
        link: Option<u32>,
    ) -> Result<bool, Thrown> {
        let header = header.map_or(Ok(Vec::new()), |header| to_header(&header, &self.0.format()))?;
        let latest = (!latest.is_undefined()).then(|| to_cmd(latest));
        let packet = PacketRef { cmd: &to_cmd(cmd), header: &header, body };
        Ok(self.0.send(packet, Marks { latest, ttl, link })?)
    }

    /// For how many bytes further sends may be staged, until the next call or wakeup.
    #[wasm_bindgen(js_name = stagingRoom)]
    pub fn staging_room(&self) -> usize {
        self.0.gathering_room()
    }

    /// Queues the staged packets, whose bodies lie one after another. In `numbers`, NaN stands for no key.
    #[wasm_bindgen(js_name = sendStaged)]
    pub fn send_staged(&self, numbers: &[f64], mut bodies: &[u8], words: &Array) -> Result<(), Thrown> {
        let mut keys = Vec::new();
        for word in words.iter() {
            keys.push(to_cmd(&word));
        }
        for &[cmd, size, expires, latest_number, latest_word] in numbers.as_chunks::<STAGED_NUMBERS>().0 {
            let latest = if latest_word.is_nan() {
                (!latest_number.is_nan()).then(|| Cmd::from(latest_number as i64))
            } else {
                Some(keys[latest_word as usize].clone())
            };
            let body;
            (body, bodies) = bodies.split_at(size as usize);
            self.0.gather(PacketRef { cmd: &Cmd::from(cmd as i64), header: &[], body }, latest, expires)?;
        }
        Ok(())
    }

    /// Lets what waits leave.
    pub fn flush(&self) {
        self.0.flush();
    }

    /// Refuses a heartbeat or a goodbye that could never be sent.
    #[wasm_bindgen(js_name = checkSignal)]
    pub fn check_signal(
        &self,
        #[wasm_bindgen(unchecked_param_type = "import('../bridge/host.ts').WirePacket")] packet: &JsValue,
    ) -> Result<(), Thrown> {
        Ok(self.0.check_signal(to_parts(packet, &self.0.format())?.borrowed())?)
    }

    /// A number that no request has, for a codec to put into the next.
    #[wasm_bindgen(js_name = takeRequestNumber)]
    pub fn take_request_number(&self) -> Result<f64, Thrown> {
        Ok(self.0.take_request_number()? as f64)
    }

    /// Sends a packet, and settles `ticket` with its reply.
    pub fn request(
        &self,
        ticket: u32,
        #[wasm_bindgen(unchecked_param_type = "import('../bridge/host.ts').WirePacket")] packet: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "import('../bridge/host.ts').Expectation")] expects: &JsValue,
    ) -> Result<(), Thrown> {
        let mut expectation = Expectation {
            replies: Vec::new(),
            seq: get(expects, "seq").as_string(),
            number: number(expects, "number").map(|number| number as i64),
            timeout: number(expects, "timeout"),
            owner: number(expects, "owner").map(|id| id as u32),
            link: number(expects, "link").map(|attempt| attempt as u32),
        };
        for reply in items(expects, "replies").iter() {
            expectation.replies.push(to_cmd(&reply));
        }
        self.0.request(ticket, to_parts(packet, &self.0.format())?, expectation);
        Ok(())
    }

    /// Gives up on a request, unless it is settled already.
    #[wasm_bindgen(js_name = abortRequest)]
    pub fn abort_request(&self, ticket: u32) {
        self.0.abort_request(ticket);
    }
}
