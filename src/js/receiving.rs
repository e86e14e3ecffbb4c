//! The methods of [`Core`] that take messages in, and decide which function gets their packets.

use js_sys::Array;
use tickwire_proto::internal::{Budget, Message, Router, SocketEvent};
use wasm_bindgen::prelude::*;

use super::Core;
use super::values::{Thrown, to_cmd};

#[wasm_bindgen]
impl Core {
    /// Takes a binary message, which the host's `copyMessage` brings, and dispatches its packets if it may.
    pub fn receive(&self, size: usize) {
        let copy = |room: &mut [u8]| self.0.game.host.copy_message(room.as_mut_ptr());
        self.0.report(SocketEvent::binary(self.0.spare_buffer(), size, copy));
    }

    /// The same for a text message, or for one that is neither.
    #[wasm_bindgen(js_name = receiveText)]
    pub fn receive_text(&self, text: Option<String>) {
        self.0.report(text.map_or(SocketEvent::Unreadable, |text| SocketEvent::Message(Message::Text(text.into()))));
    }

    /// How many packets wait for the game.
    #[wasm_bindgen(js_name = waitingPackets)]
    pub fn waiting_packets(&self) -> usize {
        self.0.stats().inbox.packets
    }

    /// Dispatches within a budget, and returns how many packets that was.
    pub fn pump(&self, packets: Option<f64>, millis: Option<f64>) -> usize {
        self.0.dispatch(Budget { packets: packets.map_or(usize::MAX, |packets| packets as usize), millis })
    }

    /// Adds a handler of the client or of a receiver.
    pub fn handle(&self, cmd: &JsValue, id: u32, receiver: Option<u32>) -> Result<(), Thrown> {
        let cmd = self.0.routable(to_cmd(cmd))?;
        self.0.route(|router| router.handle(cmd, id, receiver));
        Ok(())
    }

    /// Removes the newest such, and returns its id.
    pub fn unhandle(&self, cmd: &JsValue, receiver: Option<u32>) -> Option<u32> {
        let cmd = self.0.format().command(to_cmd(cmd));
        self.0.route(|router| router.unhandle(&cmd, receiver))
    }

    /// Adds an observer.
    pub fn observe(&self, cmd: &JsValue, id: u32) -> Result<(), Thrown> {
        let cmd = self.0.routable(to_cmd(cmd))?;
        self.0.change_router(&|router| router.observe(cmd.clone(), id));
        Ok(())
    }

    /// Removes an observer.
    pub fn unobserve(&self, id: u32) {
        self.0.change_router(&|router| router.unobserve(id));
    }

    /// Adds a receiver, with a handler of each of `ids` for each of `cmds`.
    #[wasm_bindgen(js_name = addReceiver)]
    pub fn add_receiver(&self, id: u32, name: &str, cmds: &Array, ids: &[u32]) -> Result<(), Thrown> {
        let mut handlers = Vec::new();
        for (cmd, id) in cmds.iter().zip(ids) {
            handlers.push((self.0.routable(to_cmd(&cmd))?, *id));
        }
        self.0.add_receiver(id, name, handlers);
        Ok(())
    }

    /// Removes a receiver, and aborts its requests.
    #[wasm_bindgen(js_name = removeReceiver)]
    pub fn remove_receiver(&self, id: u32, name: &str) {
        self.0.remove_receiver(id, name);
    }

    /// Keeps packets in the inbox.
    pub fn hold(&self) {
        self.0.change_router(&Router::hold);
    }

    /// Undoes one hold.
    pub fn release(&self) {
        self.0.change_router(&Router::release);
    }

    /// Starts or stops the host's `tap`.
    #[wasm_bindgen(js_name = setTapped)]
    pub fn set_tapped(&self, is_tapped: bool) {
        self.0.change_router(&|router| router.set_tapped(is_tapped));
    }
}
