//! The vectors, against both the code and the page that specifies it.

use serde_json::Value;
use tickwire_proto::internal::{Frame, Message, SUBPROTOCOL, WILL_RESUME, Welcome, close_frame};
use tickwire_proto::{Error, ErrorCode};

const PAGE: &str = include_str!("../../../../../docs/protocol.md");

fn vectors(name: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../../../../../tests/vectors/resume.json")).unwrap();
    all[name].as_array().filter(|list| !list.is_empty()).unwrap().clone()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn bytes(spaced: &Value) -> Vec<u8> {
    hex::decode(text(spaced).replace(' ', "")).unwrap()
}

fn assert_on_page(row: &str) {
    assert!(PAGE.contains(row), "docs/protocol.md lacks {row}");
}

#[test]
fn frames_are_read_and_written_as_the_page_shows_them() {
    for vector in vectors("frames") {
        let frame = Frame::parse(Message::Binary(bytes(&vector["bytes"]))).unwrap();
        let kind = format!("{:?}", frame.kind).to_lowercase();
        assert_eq!((&*kind, &frame.ack.into()), (text(&vector["kind"]), &vector["ack"]));
        assert_eq!(frame.payload, bytes(&vector["payload"]));
        assert_eq!(Frame::write(frame.kind, frame.ack, &frame.payload), bytes(&vector["bytes"]));
        assert_on_page(&format!("| `{}` | {kind} | {} |", text(&vector["bytes"]), frame.ack));
        assert_on_page(&format!("| {} | {kind} |", frame.kind as u8));
        if kind == "welcome" {
            let [silence, grace] = ["silence", "grace"].map(|name| vector[name].as_u64().unwrap() as u32);
            let welcome = Welcome { silence, grace, token: &bytes(&vector["token"]) };
            assert_eq!((Welcome::parse(&frame.payload), &welcome.write()), (Some(welcome), &frame.payload));
        }
    }
}

#[test]
fn what_is_no_frame_is_refused() {
    for vector in vectors("invalid") {
        assert_eq!(Frame::parse(Message::Binary(bytes(&vector["bytes"]))).unwrap_err().code(), ErrorCode::BadMessage);
        assert_on_page(&format!("| `{}` | {} |", text(&vector["bytes"]), text(&vector["why"])));
    }
    assert!(Frame::parse(Message::Text(vec![0, 0, 0, 0, 2])).is_err());
}

#[test]
fn every_close_code_is_on_the_page() {
    let numbered = ErrorCode::ALL.iter().map(|code| (close_frame(&Error::new(*code, "why")).0, code.as_str()));
    let mut known: Vec<_> = numbered.filter(|(number, _)| *number != 1011).collect();
    known.sort_unstable();
    assert_eq!(known.iter().map(|pair| serde_json::json!(pair)).collect::<Vec<_>>(), vectors("closeCodes"));
    known.iter().for_each(|(number, name)| assert_on_page(&format!(" {number} `{name}`")));
    assert_on_page(&format!("| {WILL_RESUME} |"));
    assert_on_page(&format!("`{SUBPROTOCOL}`"));
}
