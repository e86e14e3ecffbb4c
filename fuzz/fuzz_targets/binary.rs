//! Any header that can be described, over any stream.
#![no_main]

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use tickwire_fuzz::{MAX_PACKET, assert_round_trip, read, read_however_cut};
use tickwire_proto::{BinaryFormat, Endian, Format, HeaderFields, Int, LengthCounts, internal::Message};

#[derive(Arbitrary, Debug)]
struct Description {
    /// Which name and which integer.
    fields: [Option<(u8, u8)>; 4],
    is_little: bool,
    length: Option<(u8, i8)>,
}

fn pick<T: Copy>(choices: &[T], index: u8) -> T {
    choices[usize::from(index) % choices.len()]
}

impl Description {
    fn build(&self) -> Option<Format> {
        let header = self.fields.iter().flatten().fold(HeaderFields::new(), |header, &(name, int)| {
            header.field(pick(&["cmd", "length", "seq", "flags"], name), pick(&Int::NAMED, int).1)
        });
        let mut format = BinaryFormat::new(header).endian(if self.is_little { Endian::Little } else { Endian::Big });
        if let Some((counts, adjust)) = self.length {
            let counts = pick(&[LengthCounts::Packet, LengthCounts::Rest, LengthCounts::Body], counts);
            format = format.length_counts(counts).length_adjust(adjust.into());
        }
        format.max_packet(MAX_PACKET).build().ok()
    }
}

fuzz_target!(|input: (Description, u8, &[u8])| {
    let (description, cut, stream) = input;
    let Some(format) = description.build() else { return };
    let outcome = if format.is_self_delimiting() {
        read_however_cut(&format, stream, cut)
    } else {
        read(&format, [Message::Binary(stream.into())])
    };
    outcome.packets.iter().for_each(|packet| assert_round_trip(&format, packet));
});
