use std::rc::Rc;

use tickwire_proto::{PacketParts, Result};

/// Changes each packet on its way: a cipher, compression, or routes inside the body.
///
/// It sees every packet exactly once, in wire order. Routing and requests come after it. An error ends the
/// connection with `TRANSFORM_FAILED`.
pub trait Transform {
    /// Changes a received packet.
    fn incoming(&mut self, packet: &mut PacketParts) -> Result<()> {
        let _ = packet;
        Ok(())
    }

    /// Changes a packet that is about to be sent.
    fn outgoing(&mut self, packet: &mut PacketParts) -> Result<()> {
        let _ = packet;
        Ok(())
    }
}

pub(super) type TransformFactory = Rc<dyn Fn() -> Box<dyn Transform>>;
