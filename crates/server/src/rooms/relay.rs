//! The built-in room that needs no server code.

use tickwire_proto::{Error, ErrorCode, Packet};
use tickwire_room::{Context, PlayerId, Room};

/// This command and all above it are the server's own.
const WELCOME: u16 = 0xFF00;
const JOINED: u16 = 0xFF01;
const LEFT: u16 = 0xFF02;

/// Forwards each packet to the other players under the same command, with the sender's `u32` id
/// before the body. It is made for the default format.
///
/// | command | sent to | body |
/// |---|---|---|
/// | `0xFF00` welcome | a new player | `u32` own id, then a `u32` id for each other player |
/// | `0xFF01` joined | the others | `u32` id |
/// | `0xFF02` left | the others | `u32` id |
///
/// A player who sends a command from `0xFF00` up is closed with `BAD_MESSAGE`, and one whose body
/// leaves no space for the id with `PACKET_TOO_LARGE`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Relay;

impl Relay {
    /// The most bytes a second that one player can have relayed, unless [their kind](crate::RoomKind::max_byte_rate)
    /// sets another rate. A link of 1 Mbit/s keeps up with it.
    pub const MAX_BYTE_RATE: usize = 96 << 10;
}

impl Room for Relay {
    fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        let others: Vec<_> = cx.players().filter(|&id| id != player).collect();
        cx.broadcast_except(player, JOINED, |w| w.write_u32(player.get()))?;
        cx.send(player, WELCOME, |w| {
            w.write_u32(player.get());
            others.iter().fold(w, |w, id| w.write_u32(id.get()))
        })
    }

    fn packet(&mut self, cx: &mut Context, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        let cmd = packet.cmd();
        if cmd.number().is_some_and(|number| number >= WELCOME.into()) {
            let message = format!("command {cmd} is reserved: only the server sends 0xFF00 and up");
            return Err(Error::new(ErrorCode::BadMessage, message));
        }
        cx.broadcast_except(player, cmd, |w| w.write_u32(player.get()).write_bytes(packet.body()))
    }

    fn leave(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        cx.broadcast(LEFT, |w| w.write_u32(player.get()))
    }
}
