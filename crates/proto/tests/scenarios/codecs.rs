//! Formats that a game writes as a `Codec`.

use std::error::Error as _;

use tickwire_proto::internal::{Config, Expectation};
use tickwire_proto::{BytesMut, Codec, CodecError, CodecFormat, ErrorCode, Flush, Format, Frames, PacketParts};

use crate::harness::{Game, Harness, Socket};
use crate::marks::latest;
use crate::streams::{Read, for_seeds, read, read_any_way};

/// `[size][cmd][seq][body]` under a rolling XOR, with a zero as a keep-alive. Command 9 is a text message.
#[derive(Default)]
struct Sample {
    read: u8,
    written: u8,
}

fn roll(key: &mut u8, bytes: &mut [u8]) {
    for byte in bytes {
        (*byte, *key) = (*byte ^ *key, key.wrapping_add(1));
    }
}

impl Codec for Sample {
    fn decode(&mut self, src: &mut BytesMut) -> Result<Option<PacketParts>, CodecError> {
        let Some(size) = src.first().map(|size| usize::from(*size) + 1).filter(|size| *size <= src.len()) else {
            return Ok(None);
        };
        match &src.split_to(size)[..] {
            [0] => Ok(None),
            [_, cmd, seq, body @ ..] => {
                let mut packet = PacketParts::new(*cmd, body.to_vec());
                packet.set_field("seq", (*seq).into());
                Ok(Some(packet))
            }
            _ => Err(std::fmt::Error.into()),
        }
    }

    fn decode_text(&mut self, src: &mut BytesMut) -> Result<Option<PacketParts>, CodecError> {
        Ok((!src.is_empty()).then(|| PacketParts::new(9, src.split().to_vec())))
    }

    fn encode(&mut self, packet: PacketParts, dst: &mut BytesMut) -> Result<(), CodecError> {
        if self.frames(&packet) == Frames::Binary {
            let (cmd, seq) = (packet.cmd.number().ok_or("no number")?, packet.field("seq").unwrap_or(0));
            dst.extend_from_slice(&[(packet.body.len() + 2).try_into()?, cmd.try_into()?, seq.try_into()?]);
        }
        dst.extend_from_slice(&packet.body);
        Ok(())
    }

    fn frames(&self, packet: &PacketParts) -> Frames {
        if packet.cmd == 9.into() { Frames::Text } else { Frames::Binary }
    }

    fn incoming(&mut self, bytes: &mut [u8]) {
        roll(&mut self.read, bytes);
    }

    fn outgoing(&mut self, bytes: &mut [u8]) {
        roll(&mut self.written, bytes);
    }
}

fn sample() -> CodecFormat {
    CodecFormat::new(Sample::default).self_delimiting(true)
}

fn enciphered(mut key: u8, plain: &[u8]) -> Vec<u8> {
    let mut bytes = plain.to_vec();
    roll(&mut key, &mut bytes);
    bytes
}

fn client(configure: impl FnOnce(&mut Config)) -> Harness {
    Harness::with(|config| {
        config.format = sample().build().unwrap();
        configure(config);
    })
}

#[test]
fn a_stream_reads_the_same_however_it_is_cut() {
    let format = sample().build().unwrap();
    for_seeds(300, |rng| {
        let (mut stream, mut packets) = (Vec::new(), Vec::new());
        for cmd in 0..rng.u8(..20) {
            let mut packet = PacketParts::new(cmd, vec![cmd; rng.usize(..30)]);
            stream.extend(vec![0; rng.usize(..3)]);
            stream.extend([packet.body.len() as u8 + 2, cmd, 7].iter().chain(&packet.body));
            packet.set_field("seq", 7);
            packets.push(packet);
        }
        assert_eq!(read_any_way(rng, &format, &enciphered(0, &stream)), Read::clean(packets));
    });
}

#[test]
fn the_cipher_follows_the_wire_and_starts_afresh_with_each_session() {
    let mut client = client(|config| config.flush = Some(Flush::Manual));
    for _ in 0..2 {
        client = client.opened();
        for cmd in [1, 2] {
            client.send_marked(cmd, &[], latest(0)).unwrap();
        }
        for (cmd, body) in [(3, &b"\x05"[..]), (9, b"hi"), (9, b"ho"), (4, b"")] {
            client.send(cmd, body).unwrap();
        }
        client.flush();
        let (first, last) = (enciphered(0, &[2, 2, 0, 3, 3, 0, 5]), enciphered(7, &[2, 4, 0]));
        let texts = ["hi", "ho"].map(|text| Socket::SentText(text.into()));
        assert_eq!(
            client.socket(),
            [Socket::Sent(first)].into_iter().chain(texts).chain([Socket::Sent(last)]).collect::<Vec<_>>()
        );
        client.close();
    }
}

#[test]
fn a_text_message_may_come_in_the_middle_of_a_binary_frame() {
    let (mut client, frame) = (client(|_| {}).handling(&[1, 9]).opened(), enciphered(0, &[3, 1, 0, 42]));
    client.receive(&frame[..2]);
    client.receive_text("start");
    client.receive(&frame[2..]);
    assert_eq!(client.game(), [Game::Called(9, b"start".into()), Game::Called(1, vec![42])]);
}

#[test]
fn a_request_is_matched_by_a_number_that_the_codec_carries() {
    let mut client = client(|_| {}).opened();
    let numbered = || Expectation { seq: Some("seq".into()), ..Expectation::default() };
    let [_, second] = [1, 1].map(|cmd| client.request(cmd, &[], numbered()));
    client.receive(&enciphered(0, &[3, 5, 2, 42]));
    assert_eq!(client.game(), [Game::Reply(second, vec![42])]);
}

#[test]
fn an_error_fails_one_send_or_ends_the_connection_with_its_cause() {
    let mut client = client(|_| {}).handling(&[1]).opened();
    assert_eq!((client.send("word", &[]), client.socket()), (Err(ErrorCode::CodecFailed), vec![]));
    client.receive(&enciphered(0, &[2, 1, 0, 1, 0]));
    assert_eq!(client.game(), [Game::Called(1, vec![]), Game::Close(Some(ErrorCode::CodecFailed))]);
    assert!(client.last_close().error.unwrap().source().unwrap().is::<std::fmt::Error>());
}

#[test]
fn max_packet_bounds_what_waits_and_a_codec_that_takes_nothing_is_stopped() {
    let small = sample().max_packet(10).build().unwrap();
    assert_eq!(read(&small, [enciphered(0, &[200; 11])]).fault, Some(ErrorCode::PacketTooLarge));

    struct Stuck;
    impl Codec for Stuck {
        fn decode(&mut self, _: &mut BytesMut) -> Result<Option<PacketParts>, CodecError> {
            Ok(Some(PacketParts::new(1, Vec::new())))
        }

        fn encode(&mut self, _: PacketParts, _: &mut BytesMut) -> Result<(), CodecError> {
            Ok(())
        }
    }
    let stuck: Format = CodecFormat::new(|| Stuck).max_packet(100).build().unwrap();
    assert_eq!(read(&stuck, [[0]]).fault, Some(ErrorCode::CodecFailed));
}
