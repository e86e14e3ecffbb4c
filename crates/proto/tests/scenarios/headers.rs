//! Binary formats of every description.

use fastrand::Rng;
use tickwire_proto::internal::{Deframer, Message};
use tickwire_proto::{BinaryFormat, Endian, ErrorCode, Format, HeaderFields, Int, LengthCounts, PacketParts};

use crate::streams::{Read, assert_survives_single_bytes, for_seeds, pick, read, read_any_way};

/// A type with its size, its least value and its greatest.
type IntFacts = (Int, usize, i64, i64);

const INTS: [IntFacts; 9] = [
    (Int::U8, 1, 0, 0xff),
    (Int::U16, 2, 0, 0xffff),
    (Int::U24, 3, 0, 0xff_ffff),
    (Int::U32, 4, 0, 0xffff_ffff),
    (Int::I8, 1, -0x80, 0x7f),
    (Int::I16, 2, -0x8000, 0x7fff),
    (Int::I32, 4, -0x8000_0000, 0x7fff_ffff),
    (Int::U64, 8, i64::MIN, i64::MAX),
    (Int::I64, 8, i64::MIN, i64::MAX),
];

/// A header, and a framer for it that shares no code with the real one.
struct Layout {
    fields: Vec<(&'static str, IntFacts)>,
    endian: Endian,
    counts: LengthCounts,
}

impl Layout {
    fn random(rng: &mut Rng, has_length: bool) -> Self {
        let mut names: Vec<_> = ["cmd", "seq", "flags"].into_iter().filter(|_| rng.bool()).collect();
        names.extend(has_length.then_some("length"));
        rng.shuffle(&mut names);
        Self {
            fields: names.into_iter().map(|name| (name, pick(rng, &INTS))).collect(),
            endian: pick(rng, &[Endian::Big, Endian::Little]),
            counts: pick(rng, &[LengthCounts::Packet, LengthCounts::Rest, LengthCounts::Body]),
        }
    }

    fn format(&self) -> Format {
        let header = self.fields.iter().fold(HeaderFields::new(), |header, (name, int)| header.field(name, int.0));
        let format = BinaryFormat::new(header).endian(self.endian);
        let has_length = self.fields.iter().any(|(name, _)| *name == "length");
        if has_length { format.length_counts(self.counts) } else { format }.build().unwrap()
    }

    fn packet(&self, rng: &mut Rng) -> (PacketParts, Vec<u8>) {
        let mut packet = PacketParts::new(0, (0..rng.usize(..40)).map(|_| rng.u8(..)).collect());
        let header_size: usize = self.fields.iter().map(|(_, int)| int.1).sum();
        let mut wire = Vec::new();
        for &(name, (_, size, least, greatest)) in &self.fields {
            let between = rng.i64(least..=greatest);
            let mut value = pick(rng, &[least, greatest, between]);
            match name {
                "cmd" => packet.cmd = value.into(),
                "length" => {
                    let counted = match self.counts {
                        LengthCounts::Packet => header_size,
                        LengthCounts::Rest => header_size - wire.len() - size,
                        _ => 0,
                    };
                    value = (counted + packet.body.len()) as i64;
                }
                _ => packet.set_field(name, value),
            }
            match self.endian {
                Endian::Big => wire.extend(&value.to_be_bytes()[8 - size..]),
                Endian::Little => wire.extend(&value.to_le_bytes()[..size]),
            }
        }
        wire.extend(&packet.body);
        (packet, wire)
    }
}

#[test]
fn any_header_frames_as_described_and_reads_back_however_it_is_cut() {
    for_seeds(2000, |rng| {
        let has_length = rng.u8(..4) > 0;
        let layout = Layout::random(rng, has_length);
        let format = layout.format();
        let (packets, wires): (Vec<_>, Vec<_>) = (0..rng.usize(1..6)).map(|_| layout.packet(rng)).unzip();
        for (packet, wire) in packets.iter().zip(&wires) {
            assert_eq!(&format.frame(packet).unwrap(), wire);
        }
        let read = if has_length { read_any_way(rng, &format, &wires.concat()) } else { read(&format, wires) };
        assert_eq!(read, Read::clean(packets));
    });
}

#[test]
fn garbage_reads_the_same_however_it_is_cut() {
    for_seeds(3000, |rng| {
        let format = if rng.u8(..8) == 0 { Format::short() } else { Layout::random(rng, true).format() };
        let garbage: Vec<_> = (0..rng.usize(..120)).map(|_| pick(rng, &[0, 0, 0, 0, 1, 4, 9, 0x80, 0xff])).collect();
        read_any_way(rng, &format, &garbage);
    });
}

#[test]
fn a_large_packet_in_single_bytes_takes_linear_work() {
    assert_survives_single_bytes(&Format::int32le(), &PacketParts::new(1, vec![7; 1 << 20]));
}

#[test]
fn an_impossible_length_is_refused_on_its_header_and_shows_it() {
    for (length, code, shown) in
        [(-1, ErrorCode::BadLength, "01000000ffffffff"), (0x10_0001, ErrorCode::PacketTooLarge, "0100000001001000")]
    {
        let header = [1, length].map(i32::to_le_bytes).concat();
        let fault = Deframer::new(Format::int32le()).push(Message::Binary(header)).fault.unwrap();
        assert_eq!(fault.code(), code);
        assert!(fault.message().replace(' ', "").contains(shown), "{fault}");
    }
}

#[test]
fn without_a_length_a_message_must_hold_the_header_and_fit_the_limit() {
    let format = BinaryFormat::new(HeaderFields::new().field("cmd", Int::U16)).max_packet(4).build().unwrap();
    let faults = [1, 2, 4, 5].map(|size| read(&format, [vec![0; size]]).fault);
    assert_eq!(faults, [Some(ErrorCode::BadLength), None, None, Some(ErrorCode::PacketTooLarge)]);
}

#[test]
fn an_impossible_description_names_its_cause() {
    let with = |name| HeaderFields::new().field(name, Int::U16);
    let cases = [
        (BinaryFormat::new(with("length")), "lengthCounts is required"),
        (BinaryFormat::new(with("cmd")).send_header(with("length")), "lengthCounts is required"),
        (BinaryFormat::new(with("cmd")).length_counts(LengthCounts::Body), "need a field named"),
        (BinaryFormat::new(with("seq").field("seq", Int::U8)), "twice"),
        (BinaryFormat::new(with("seq").field_with_default("cmd", Int::U8, 1)), "no default"),
        (BinaryFormat::new(with("cmd").field_with_default("magic", Int::U8, 256)), "does not fit"),
        (BinaryFormat::new(with("cmd")).max_packet(1), "maxPacket"),
        (BinaryFormat::new(with("cmd")).max_packet(usize::MAX), "maxPacket"),
    ];
    for (description, cause) in cases {
        let error = description.build().unwrap_err();
        assert!(error.code() == ErrorCode::BadOption && error.message().contains(cause), "{error}");
    }
}

/// Checks that `packet` is `wire` both ways, twice in a row and however that is cut.
fn assert_wire(format: BinaryFormat, packet: PacketParts, wire: &str) {
    let (format, wire) = (format.build().unwrap(), hex::decode(wire.replace(' ', "")).unwrap());
    assert_eq!(format.frame(&packet).unwrap(), wire);
    for_seeds(20, |rng| assert_eq!(read_any_way(rng, &format, &wire.repeat(2)), Read::clean(vec![packet.clone(); 2])));
}

fn varint_length(counts: LengthCounts) -> BinaryFormat {
    BinaryFormat::new(HeaderFields::new().field("length", Int::Varint)).length_counts(counts)
}

#[test]
fn a_varint_length_takes_the_bytes_that_it_needs() {
    assert_wire(varint_length(LengthCounts::Body), PacketParts::new(0, b"\x0a\x02hi".into()), "04 0a026869");
    let cases =
        [(LengthCounts::Body, 128, "8001"), (LengthCounts::Packet, 126, "7f"), (LengthCounts::Packet, 127, "8101")];
    for (counts, size, length) in cases {
        assert_wire(
            varint_length(counts),
            PacketParts::new(0, vec![0; size]),
            &format!("{length}{}", "00".repeat(size)),
        );
    }
    let format = varint_length(LengthCounts::Body).build().unwrap();
    let faults = [&[0xff; 5][..], &[0xff, 0xff, 0xff, 0xff, 0x0f]].map(|bytes| read(&format, [bytes]).fault);
    assert_eq!(faults, [Some(ErrorCode::BadLength), Some(ErrorCode::PacketTooLarge)]);
}

#[test]
fn a_length_can_leave_out_a_checksum_or_count_from_itself() {
    let magic = |int, value| HeaderFields::new().field_with_default("magic", int, value);
    let with_magic = |mut packet: PacketParts, value| {
        packet.set_field("magic", value);
        packet
    };
    let checked = BinaryFormat::new(magic(Int::U8, 0xa2).field("cmd", Int::U8).field("length", Int::U8));
    let checked = checked.length_counts(LengthCounts::Body).length_adjust(2);
    assert_wire(
        checked.clone(),
        with_magic(PacketParts::new(0x10, vec![1, 2, 0xbe, 0xef]), 0xa2),
        "a2 10 02 0102 beef",
    );
    let too_short = checked.build().unwrap().frame(&PacketParts::new(1, vec![1]));
    assert_eq!(too_short.unwrap_err().code(), ErrorCode::OutOfRange);

    let inclusive = BinaryFormat::new(magic(Int::U16, 0xcafe).field("length", Int::U16).field("cmd", Int::U16));
    let inclusive = inclusive.length_counts(LengthCounts::Rest).length_adjust(-2);
    assert_wire(inclusive, with_magic(PacketParts::new(7, b"hi".into()), 0xcafe), "cafe 0006 0007 6869");
}
