//! What nodes say to each other: one HTTP upgrade, after which the player's WebSocket frames pass unchanged.
//!
//! Nodes of different releases meet during an upgrade, so fields may be added here, with defaults, but not changed.

use std::net::SocketAddr;

use axum::{
    body::Body,
    http::{HeaderMap, Request, StatusCode, header},
    response::{IntoResponse, Response},
};
use data_encoding::BASE64;
use serde::{Deserialize, Serialize};
use tickwire_proto::{Error, ErrorCode};

use super::seal::{Purpose, Seal};

pub(crate) const PATH: &str = "/cluster/v1";
const PROTOCOL: &str = "tickwire-cluster";
const TICKET: &str = "tickwire-ticket";
const REFUSAL: &str = "tickwire-refusal";

/// A node's word that this player has passed its Origin check and admission hook.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Ticket {
    pub(crate) peer: SocketAddr,
    #[serde(rename = "wish")]
    pub(crate) intent: Intent,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Intent {
    Join {
        kind: String,
        name: String,
        identity: Option<String>,
        resumes: bool,
        /// The request to the lobby, if there was one, in Base64.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        request: Option<String>,
    },
    Resume {
        token: Vec<u8>,
        ack: u32,
        /// The kind and the name of a room that may have to be restored first.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        room: Option<(String, String)>,
    },
}

impl Ticket {
    pub(super) fn request(&self, seal: &Seal, address: &str) -> Result<Request<Body>, Error> {
        let failed =
            |error: &dyn std::error::Error| Error::new(ErrorCode::UpstreamFailed, format!("no ticket: {error}"));
        let contents = serde_json::to_vec(self).map_err(|error| failed(&error))?;
        (Request::get(PATH).header(header::HOST, address))
            .header(header::CONNECTION, "upgrade")
            .header(header::UPGRADE, PROTOCOL)
            .header(TICKET, BASE64.encode(&seal.close(Purpose::Ticket, &contents)?))
            .body(Body::empty())
            .map_err(|error| failed(&error))
    }

    pub(super) fn read(seal: &Seal, headers: &HeaderMap) -> Option<Self> {
        let sealed = BASE64.decode(headers.get(TICKET)?.as_bytes()).ok()?;
        serde_json::from_slice(&seal.open(Purpose::Ticket, &sealed)?).ok()
    }
}

pub(crate) fn acceptance() -> Response {
    (StatusCode::SWITCHING_PROTOCOLS, [(header::CONNECTION, "upgrade"), (header::UPGRADE, PROTOCOL)]).into_response()
}

pub(crate) fn refusal(error: &Error) -> Response {
    let text =
        form_urlencoded::Serializer::new(String::new()).append_pair(error.code().as_str(), error.message()).finish();
    (StatusCode::CONFLICT, [(REFUSAL, text)]).into_response()
}

/// Why the owner did not upgrade.
pub(super) fn read_refusal(status: StatusCode, headers: &HeaderMap) -> Error {
    use ErrorCode::*;

    let text = headers.get(REFUSAL).map_or(&[][..], |text| text.as_bytes());
    let Some((name, message)) = form_urlencoded::parse(text).next() else {
        let why = match status {
            StatusCode::FORBIDDEN => "has another TICKWIRE_CLUSTER_SECRET".to_owned(),
            _ => format!("is not at its --advertise address, which answered {status}"),
        };
        return Error::new(UpstreamFailed, format!("the room's node {why}"));
    };
    let code = [RoomFull, RoomLocked, NoSuchRoom, BadRoom, Outdated, RestoreFailed, ServerFull, ShuttingDown]
        .into_iter()
        .find(|code| code.as_str() == name);
    Error::new(code.unwrap_or(UpstreamFailed), message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_tickets_of_the_first_release() {
        let read = |intent| {
            serde_json::from_str::<Ticket>(&format!(r#"{{"peer":"10.0.0.9:5","wish":{intent}}}"#)).unwrap().intent
        };
        let join = Intent::Join {
            kind: "k".into(),
            name: "n".into(),
            identity: Some("ada".into()),
            resumes: true,
            request: None,
        };
        assert!(read(r#"{"join":{"kind":"k","name":"n","identity":"ada","resumes":true}}"#) == join);
        assert!(
            read(r#"{"resume":{"token":[1,2],"ack":7}}"#) == Intent::Resume { token: vec![1, 2], ack: 7, room: None }
        );
    }
}
