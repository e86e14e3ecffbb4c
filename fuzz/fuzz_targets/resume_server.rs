//! The server's half of a session, against a client that sends anything at any time.
#![no_main]

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use tickwire_proto::internal::{
    Frame, Message,
    server::{Config, Ending, Hello, Input, Protocol, Resuming, Status, Transmit},
};

const CONFIG: Config = Config {
    idle_timeout: 600.0,
    close_timeout: 100.0,
    silence: 60.0,
    grace: 300.0,
    max_message: 100,
    clock_ahead: 0.0,
    has_strict_goodbye: true,
};

#[derive(Arbitrary, Debug)]
enum Step<'a> {
    Receive(&'a [u8]),
    /// The first message of another socket.
    Hello(&'a [u8]),
    Close(u16),
    Lose,
    Wait(u8),
    Write,
    BackendTakes,
    BackendSends(u16),
    BackendEnds,
}

fuzz_target!(|steps: Vec<Step>| {
    let (mut session, mut now) = (Resuming::new(0.0, CONFIG, b"token"), 0.0);
    let (mut taken, mut has_backend_ended) = (0, false);
    for step in steps {
        match step {
            Step::Receive(bytes) => session.handle(now, Input::Message(Message::Binary(bytes.into()))),
            Step::Hello(bytes) => {
                if let Ok(Hello::Resume { ack, .. }) = Hello::parse(Message::Binary(bytes.into())) {
                    let was_away = session.status() == Status::Away;
                    let is_refused = session.resume(now, ack).is_err();
                    assert_eq!(session.status() == Status::Away, was_away && is_refused);
                }
            }
            Step::Close(code) => session.handle(now, Input::Closed(code)),
            Step::Lose => session.handle(now, Input::Lost),
            Step::Wait(millis) => {
                now += f64::from(millis);
                session.handle(now, Input::Timeout);
                let is_over = matches!(session.status(), Status::Over(_));
                assert!(is_over || session.deadline() > now, "the driver would spin");
            }
            Step::Write => {
                if let Some(Transmit::Message(message)) = session.poll_transmit(now) {
                    assert_eq!(Frame::parse(message).unwrap().ack, taken);
                }
            }
            Step::BackendTakes => {
                if let Some(message) = session.poll_message(now) {
                    assert!(message.bytes().len() <= CONFIG.max_message);
                    taken += 1;
                }
            }
            Step::BackendSends(size) if session.can_push(false) => {
                session.push(now, Message::Binary(vec![0; size.into()]));
            }
            Step::BackendEnds if !has_backend_ended => {
                has_backend_ended = true;
                session.handle(now, Input::BackendEnded(Ending::Normal));
            }
            Step::BackendEnds if session.can_push(false) => session.handle(now, Input::BackendDrained),
            Step::BackendSends(_) | Step::BackendEnds => {}
        }
    }
});
