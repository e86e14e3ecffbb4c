//! Rooms whose format is a game's own codec.

use std::net::SocketAddr;

use tickwire_server::{
    BytesMut, Codec, CodecError, CodecFormat, Context, Error, Frames, Packet, PacketParts, PlayerId, Room, RoomKind,
    Server, TestOptions, TestRoom,
};
use tokio_tungstenite::tungstenite::Message;

use crate::support::*;

/// The command of a text message.
const TEXT: u16 = 1;
pub(crate) const REFUSED_BY_DECODE: u16 = 2;
const PANICS_IN_DECODE: u16 = 3;
/// Has the player's own cipher panic when it is next used.
const PANICS_IN_OUTGOING: u16 = 4;
const REFUSED_BY_ENCODE: u16 = 5;

pub(crate) struct Rc4 {
    state: [u8; 256],
    i: u8,
    j: u8,
}

impl Default for Rc4 {
    fn default() -> Self {
        let (mut state, mut j) = (std::array::from_fn(|i| i as u8), 0_u8);
        for (i, key) in (0..256).zip(b"secret".iter().cycle()) {
            j = j.wrapping_add(state[i]).wrapping_add(*key);
            state.swap(i, j.into());
        }
        Self { state, i: 0, j: 0 }
    }
}

impl Rc4 {
    pub(crate) fn apply(&mut self, bytes: &[u8]) -> Vec<u8> {
        let Self { state, i, j } = self;
        let mut next = || {
            *i = i.wrapping_add(1);
            *j = j.wrapping_add(state[usize::from(*i)]);
            state.swap((*i).into(), (*j).into());
            state[usize::from(state[usize::from(*i)].wrapping_add(state[usize::from(*j)]))]
        };
        bytes.iter().map(|byte| byte ^ next()).collect()
    }
}

/// `[length u32][cmd u16][body]` under RC4, with text messages beside that stream.
#[derive(Default)]
struct Secret {
    incoming: Rc4,
    outgoing: Rc4,
    is_broken: bool,
}

pub(crate) fn plain(cmd: u16, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 2).to_be_bytes()[..], &cmd.to_be_bytes(), body].concat()
}

impl Codec for Secret {
    fn decode(&mut self, src: &mut BytesMut) -> Result<Option<PacketParts>, CodecError> {
        let size = src.first_chunk().map(|length| 4 + u32::from_be_bytes(*length) as usize);
        let Some(size) = size.filter(|size| *size <= src.len()) else { return Ok(None) };
        let frame = src.split_to(size);
        let cmd = u16::from_be_bytes([frame[4], frame[5]]);
        match cmd {
            REFUSED_BY_DECODE => return Err("no such command".into()),
            PANICS_IN_DECODE => panic!("as asked"),
            _ => self.is_broken |= cmd == PANICS_IN_OUTGOING,
        }
        Ok(Some(PacketParts::new(cmd, frame[6..].to_vec())))
    }

    fn decode_text(&mut self, src: &mut BytesMut) -> Result<Option<PacketParts>, CodecError> {
        Ok((!src.is_empty()).then(|| PacketParts::new(TEXT, src.split().to_vec())))
    }

    fn encode(&mut self, packet: PacketParts, dst: &mut BytesMut) -> Result<(), CodecError> {
        match packet.cmd.number().ok_or("a command is a number")?.try_into()? {
            TEXT => dst.extend_from_slice(&packet.body),
            REFUSED_BY_ENCODE => return Err("only clients send that".into()),
            cmd => dst.extend_from_slice(&plain(cmd, &packet.body)),
        }
        Ok(())
    }

    fn frames(&self, packet: &PacketParts) -> Frames {
        if packet.cmd == TEXT.into() { Frames::Text } else { Frames::Binary }
    }

    fn incoming(&mut self, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.incoming.apply(bytes));
    }

    fn outgoing(&mut self, bytes: &mut [u8]) {
        assert!(!self.is_broken, "as asked");
        bytes.copy_from_slice(&self.outgoing.apply(bytes));
    }
}

/// Sends each packet to all, and a 0 with the id of a player who has left. Command 6 has a mixed answer.
struct Hall;

impl Room for Hall {
    fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
        if *packet.cmd() == 6.into() {
            return [7, 8, TEXT, TEXT, 9].into_iter().try_for_each(|cmd| cx.send(from, cmd, |w| w.write_bytes(b"hi")));
        }
        cx.broadcast(packet.cmd(), |w| w.write_bytes(packet.body()))
    }

    fn leave(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        cx.broadcast(0, |w| w.write_u32(player.get()))
    }
}

fn secret() -> CodecFormat {
    CodecFormat::new(Secret::default).self_delimiting(true)
}

fn hall(format: CodecFormat) -> Server {
    Server::new().room("test", RoomKind::new(|_| Hall).format(format.build().unwrap()))
}

pub(crate) async fn start_hall() -> SocketAddr {
    serve(hall(secret())).await
}

pub(crate) struct Player {
    peer: Peer,
    up: Rc4,
    down: Rc4,
}

impl Player {
    async fn connect(address: SocketAddr, room: &str) -> Self {
        Self { peer: Peer::connect(address, &format!("test/{room}")).await, up: Rc4::default(), down: Rc4::default() }
    }

    /// Returns once the room has them, and has told all who are there with the text "here".
    pub(crate) async fn join(address: SocketAddr) -> Self {
        let mut player = Self::connect(address, "pair").await;
        player.peer.send_message("here").await;
        player.expect_text("here").await;
        player
    }

    pub(crate) async fn send(&mut self, cmd: u16, body: &[u8]) {
        self.peer.send_message(self.up.apply(&plain(cmd, body))).await;
    }

    pub(crate) async fn expect(&mut self, bytes: &[u8]) {
        let Message::Binary(message) = self.peer.next_message().await else { panic!("expected a binary message") };
        assert_eq!(self.down.apply(&message), bytes);
    }

    async fn expect_text(&mut self, text: &str) {
        assert_eq!(self.peer.next_message().await, Message::text(text));
    }
}

#[tokio::test]
async fn rc4_covers_the_whole_stream_however_it_is_cut() {
    let (address, sample) = (start_hall().await, 0xed36_d218_82a3_becf_u64.to_be_bytes());
    assert_eq!(Rc4::default().apply(&sample), plain(7, b"hi"));
    for size in 1..=8 {
        let mut peer = Peer::connect(address, &format!("test/{size}")).await;
        for piece in sample.chunks(size) {
            peer.send_message(piece).await;
        }
        assert_eq!(peer.next_message().await, Message::from(&sample[..]));
    }
}

#[tokio::test]
async fn a_broadcast_passes_each_players_own_cipher() {
    let address = start_hall().await;
    let mut early = Player::join(address).await;
    early.send(7, b"alone").await;
    early.expect(&plain(7, b"alone")).await;
    let mut late = Player::join(address).await;
    early.expect_text("here").await;
    // A large packet's bytes are shared between the queues.
    for body in [vec![1; 3], vec![2; 50_000], vec![3; 3]] {
        late.send(7, &body).await;
        early.expect(&plain(7, &body)).await;
        late.expect(&plain(7, &body)).await;
    }
}

#[tokio::test]
async fn text_and_binary_share_a_socket_and_keep_their_order() {
    let mut player = Player::join(start_hall().await).await;
    let request = player.up.apply(&plain(6, b""));
    player.peer.send_message(&request[..3]).await;
    player.peer.send_message(r#"{"type":"start"}"#).await;
    player.peer.send_message(&request[3..]).await;
    player.expect_text(r#"{"type":"start"}"#).await;
    player.expect(&[plain(7, b"hi"), plain(8, b"hi")].concat()).await;
    player.expect_text("hi").await;
    player.expect_text("hi").await;
    player.expect(&plain(9, b"hi")).await;
}

#[tokio::test]
async fn packets_share_no_message_unless_the_format_says_that_they_may() {
    let mut player = Player::join(serve(hall(secret().self_delimiting(false))).await).await;
    player.send(6, b"").await;
    player.expect(&plain(7, b"hi")).await;
    player.expect(&plain(8, b"hi")).await;
}

#[tokio::test]
async fn a_codecs_error_or_panic_ends_only_its_player() {
    let address = start_hall().await;
    let mut witness = Player::join(address).await;
    let cases = [
        (REFUSED_BY_DECODE, 4008, "BAD_MESSAGE: no such command"),
        (PANICS_IN_DECODE, 1011, "CODEC_FAILED: the codec panicked"),
        (REFUSED_BY_ENCODE, 1011, "CODEC_FAILED: the codec failed: only clients send that"),
        (PANICS_IN_OUTGOING, 1011, "CODEC_FAILED: the codec panicked"),
    ];
    for (id, (cmd, code, reason)) in (2..).zip(cases) {
        let mut player = Player::join(address).await;
        witness.expect_text("here").await;
        player.send(cmd, b"").await;
        player.peer.expect_close(code, reason).await;
        let echo = if cmd == PANICS_IN_OUTGOING { plain(cmd, b"") } else { Vec::new() };
        let (expected, mut heard) = ([echo, plain(0, &ids(&[id]))].concat(), Vec::new());
        while heard.len() < expected.len() {
            heard.extend(witness.down.apply(&witness.peer.next_message().await.into_data()));
        }
        assert_eq!(heard, expected);
    }
    metric(address, "connections 1").await;
}

#[tokio::test]
async fn what_waits_in_a_codec_counts_as_memory_and_has_a_limit() {
    let address = serve(hall(secret().max_packet(300_000)).limits(limits(|limits| limits.max_memory = 2 << 20))).await;
    let packet = plain(7, &[0; 200_000]);
    let mut player = Player::join(address).await;
    player.peer.send_message(player.up.apply(&packet[..150_000])).await;
    memory(address, 150_000..150_100).await;
    player.peer.send_message(player.up.apply(&packet[150_000..])).await;
    player.expect(&packet).await;
    memory(address, 0..1).await;
    player.peer.send_message(player.up.apply(&plain(7, &[0; 400_000])[..300_001])).await;
    player.peer.expect_close(4007, "PACKET_TOO_LARGE").await;

    let mut holders = Vec::new();
    for (room, size) in [280_000].into_iter().chain([50_000; 37]).enumerate() {
        let mut holder = Player::connect(address, &room.to_string()).await;
        holder.peer.send_message(holder.up.apply(&plain(7, &[0; 290_000])[..size])).await;
        holder.peer.send_message("held").await;
        holder.expect_text("held").await;
        holders.push(holder);
    }
    holders[0].peer.expect_close(4009, "SERVER_FULL: see --max-memory").await;
    metric(address, "connections 37").await;
}

#[tokio::test]
async fn a_test_room_gives_each_player_a_codec_at_both_ends() -> Result<(), Error> {
    let mut test = TestRoom::open_with(Hall, TestOptions::new().format(secret().build()?)).await?;
    let players = [test.join()?, test.join()?];
    for (from, cmd) in [(0, 7), (1, TEXT), (1, 8), (0, 9)] {
        test.send(players[from], cmd, |w| w.write_bytes(b"hi"))?;
    }
    for player in players {
        let heard: Vec<_> = test.received(player).iter().map(|packet| packet.cmd().clone()).collect();
        assert_eq!(heard, [7, TEXT, 8, 9].map(Into::into));
    }
    Ok(())
}
