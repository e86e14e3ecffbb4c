//! The format of words.

use tickwire_proto::internal::{Deframer, Message};
use tickwire_proto::{ErrorCode, Format, Frames, PacketParts, TextFormat};

use crate::harness::{Harness, Socket};
use crate::streams::{Read, assert_survives_single_bytes, for_seeds, jumble, pick, read, read_any_way};

const DELIMITERS: [&str; 6] = ["\n", "\r\n", "\0", "||", "<EOF>", "¶"];

fn delimited(delimiter: &str) -> Format {
    TextFormat::new().delimiter(delimiter).build().unwrap()
}

#[test]
fn a_line_reads_back_however_it_is_cut_or_else_is_refused() {
    let pieces = ["a", "b", "-1.5", "é", "😀", "|", "<EO", "F>", "\0"];
    for_seeds(2000, |rng| {
        let delimiter = pick(rng, &DELIMITERS);
        let (format, mut stream, mut packets) = (delimited(delimiter), String::new(), Vec::new());
        for _ in 0..5 {
            let words: Vec<_> = (0..rng.u8(1..4)).map(|_| jumble(rng, &pieces, 2) + pick(rng, &pieces)).collect();
            let packet = PacketParts::new(words[0].as_str(), words[1..].join(" ").into());
            let line = words.join(" ") + delimiter;
            let framed = format.frame(&packet).map_err(|error| error.code());
            if line.find(delimiter) == Some(line.len() - delimiter.len()) {
                assert_eq!(framed, Ok(line.clone().into()));
                stream += &line;
                packets.push(packet);
            } else {
                assert_eq!(framed, Err(ErrorCode::BadArgument));
            }
        }
        assert_eq!(read_any_way(rng, &format, stream.as_bytes()), Read::clean(packets));
    });
}

#[test]
fn garbage_reads_the_same_however_it_is_cut() {
    for_seeds(3000, |rng| {
        let format = TextFormat::new().delimiter(pick(rng, &DELIMITERS)).max_packet(pick(rng, &[6, 1000]));
        let garbage: Vec<_> = (0..rng.u8(..60)).map(|_| pick(rng, b"a  \r\n\0||<\xc2\xb6\xff")).collect();
        read_any_way(rng, &format.build().unwrap(), &garbage);
    });
}

#[test]
fn a_long_line_in_single_bytes_takes_linear_work() {
    assert_survives_single_bytes(&delimited("<EOF>"), &PacketParts::new("MAP", "<EOF".repeat(260_000).into()));
}

#[test]
fn without_a_delimiter_a_line_or_a_message_ends_a_packet_and_a_blank_one_is_nothing() {
    let expected = [("POS", "a 1"), ("POS", "b 2"), ("7", "")].map(|(cmd, body)| PacketParts::new(cmd, body.into()));
    assert_eq!(read(&Format::text(), ["\u{feff} POS  a 1\nPOS b 2", "", " \n", "7"]), Read::clean(expected.into()));
    let two_lines = Format::text().frame(&PacketParts::new("SAY", b"hi\nKICK ada".into()));
    assert_eq!(two_lines.unwrap_err().code(), ErrorCode::BadArgument);
}

#[test]
fn with_a_delimiter_the_end_of_a_text_message_ends_a_packet_too() {
    let (texts, format) = (["POS a 1\nPOS b 2", "POS c 3"], delimited("\n"));
    let mut deframer = Deframer::new(format.clone());
    let packets = texts.map(|text| deframer.push(Message::Text(text.into())).batch.len());
    assert_eq!((packets, read(&format, texts).packets.len()), ([2, 1], 1));
}

#[test]
fn max_packet_bounds_a_line_finished_or_not() {
    let format = TextFormat::new().delimiter("\n").max_packet(3).build().unwrap();
    let faults = ["abc\n", "abcd\n", "abcd"].map(|text| read(&format, [text]).fault);
    assert_eq!(faults, [None, Some(ErrorCode::PacketTooLarge), Some(ErrorCode::PacketTooLarge)]);
}

#[test]
fn a_text_message_holds_only_utf8_and_a_command_only_one_word() {
    let format = TextFormat::new().frames(Frames::Text).build().unwrap();
    let mut client = Harness::with(|config| config.format = format).opened();
    assert_eq!(client.send("SAY", b"\xff"), Err(ErrorCode::BadString));
    assert_eq!(client.send("A B", b""), Err(ErrorCode::BadArgument));
    assert_eq!(client.send(100, b"hi"), Ok(true));
    assert_eq!(client.socket(), [Socket::SentText("100 hi".into())]);
}
