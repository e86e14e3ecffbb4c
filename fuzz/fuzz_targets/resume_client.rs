//! A client's half of a session, against a server that sends anything.
#![no_main]

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use tickwire_proto::internal::{Frame, FrameKind, Message, Stream, Welcome};

const MAX_MESSAGE: usize = 100;

#[derive(Arbitrary, Debug)]
enum Step<'a> {
    Receive(&'a [u8]),
    Send { size: u16 },
    Write,
}

fuzz_target!(|input: (u32, Vec<Step>)| {
    let (first_count, steps) = input;
    let (mut stream, mut received) = (Stream::starting_at(first_count), first_count);
    for step in steps {
        match step {
            Step::Receive(bytes) => {
                let Ok(frame) = Frame::parse(Message::Binary(bytes.into())) else { continue };
                assert_eq!(Frame::write(frame.kind, frame.ack, &frame.payload), bytes);
                if frame.kind == FrameKind::Welcome {
                    assert!(Welcome::parse(&frame.payload).is_none_or(|welcome| welcome.write() == frame.payload));
                    let before = stream.unacknowledged_packets();
                    assert!(stream.rewind(frame.ack).is_ok() || stream.unacknowledged_packets() == before);
                    continue;
                }
                let Ok(message) = stream.receive(frame, MAX_MESSAGE) else { return };
                received = received.wrapping_add(message.is_some().into());
                assert!(message.is_none_or(|message| message.bytes().len() <= MAX_MESSAGE));
            }
            Step::Send { size } => stream.push(Message::Binary(vec![0; size.into()]), 1),
            Step::Write => {
                let frame = stream.write_next().unwrap_or_else(|| stream.write_control(FrameKind::Ping, &[]));
                assert_eq!(Frame::parse(Message::Binary(frame)).unwrap().ack, received);
            }
        }
        assert_eq!(stream.replay_bytes() == 0, stream.unacknowledged_packets() == 0);
    }
});
