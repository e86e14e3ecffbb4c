//! Rooms in each kind of format.

use tickwire_server::{
    BinaryFormat, Context, Endian, Error, Format, Frames, HeaderFields, Int, JsonFormat, LengthCounts, Packet,
    PlayerId, Room, RoomKind, TextFormat,
};
use tokio_tungstenite::tungstenite::Message;

use crate::support::*;

type Answer = fn(&mut Context, PlayerId, &Packet) -> Result<(), Error>;

struct Answering(Answer);

impl Room for Answering {
    fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
        self.0(cx, from, packet)
    }
}

async fn player_of(format: Format, answer: Answer) -> Peer {
    Peer::connect(start(RoomKind::new(move |_| Answering(answer)).format(format)).await, "test/a").await
}

/// Both are waiting at once, so they would share a message if the format let them.
fn echo_twice(cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
    (0..2).try_for_each(|_| cx.send(from, packet.cmd(), |w| w.write_bytes(packet.body())))
}

fn binary(bytes: &[u8]) -> Message {
    bytes.into()
}

#[tokio::test]
async fn a_room_reads_the_send_header_and_answers_in_the_other_with_the_same_seq() {
    let asks = HeaderFields::new().field("length", Int::U8).field("cmd", Int::U8).field("seq", Int::U16);
    let answers = asks.clone().field_with_default("status", Int::U8, 200);
    let format = BinaryFormat::new(answers).send_header(asks).endian(Endian::Little);
    let mut peer = player_of(format.length_counts(LengthCounts::Body).build().unwrap(), |cx, from, packet| {
        let mut r = packet.reader();
        let number = r.read_u16()?;
        cx.send_with(from, 9, &[("seq", r.header("seq").unwrap())], |w| w.write_u16(number + 1))
    })
    .await;
    peer.send_message(binary(&[2, 1, 0x34])).await;
    peer.send_message(binary(&[0x12, 0xff, 0])).await;
    assert_eq!(peer.next_message().await, binary(&[2, 9, 0x34, 0x12, 200, 0, 1]));
}

#[tokio::test]
async fn setting_a_field_that_the_header_lacks_is_the_rooms_error() {
    let mut peer = player_of(Format::short(), |cx, from, _| cx.send_with(from, 1, &[("seq", 1)], |w| w)).await;
    peer.send(1, b"").await;
    peer.expect_close(1011, "").await;
}

#[tokio::test]
async fn without_a_length_each_packet_is_its_own_message() {
    let format = BinaryFormat::new(HeaderFields::new().field("cmd", Int::U16)).build().unwrap();
    let mut peer = player_of(format, echo_twice).await;
    peer.send_message(binary(&[0, 7, 1])).await;
    for _ in 0..2 {
        assert_eq!(peer.next_message().await, binary(&[0, 7, 1]));
    }
    peer.send_message(binary(&[0])).await;
    peer.expect_close(4006, "BAD_LENGTH").await;
}

#[tokio::test]
async fn json_may_arrive_cut_and_leaves_one_object_to_a_message() {
    let mut peer = player_of(JsonFormat::new().frames(Frames::Text).build().unwrap(), echo_twice).await;
    let object = r#"{"name":"é","pid":1}"#;
    for piece in object.as_bytes().chunks(10) {
        peer.send_message(piece).await;
    }
    for _ in 0..2 {
        assert_eq!(peer.next_message().await, Message::text(object));
    }
    peer.send_message("Hello!").await;
    peer.expect_close(4008, "BAD_MESSAGE").await;
}

#[tokio::test]
async fn json_takes_header_fields_as_members() {
    let answer: Answer = |cx, from, _| cx.multicast_with([from], "ok", &[("retCode", 3)], |w| w.write_bytes(b"{}"));
    let mut peer = player_of(Format::json(), answer).await;
    peer.send_message(r#"{"pid":1}"#).await;
    assert_eq!(peer.next_message().await, binary(br#"{"pid":"ok","retCode":3}"#));
}

#[tokio::test]
async fn a_text_room_reads_and_writes_words() {
    let mut peer = player_of(TextFormat::new().frames(Frames::Text).build().unwrap(), |cx, from, packet| {
        let words = packet.reader().read_words()?;
        cx.broadcast(packet.cmd(), |w| w.write_word(from.get()).write_word(words[1]))
    })
    .await;
    peer.send_message("POS 3  4.5").await;
    assert_eq!(peer.next_message().await, Message::text("POS 1 4.5"));
}

#[tokio::test]
async fn delimited_lines_share_a_message_and_an_endless_one_is_refused() {
    let mut peer = player_of(TextFormat::new().delimiter("\n").max_packet(8).build().unwrap(), echo_twice).await;
    peer.send_message(binary(b"SAY h")).await;
    peer.send_message(binary(b"i\n")).await;
    assert_eq!(peer.next_message().await, binary(b"SAY hi\nSAY hi\n"));
    peer.send_message("SAY too much").await;
    peer.expect_close(4007, "PACKET_TOO_LARGE").await;
}
