//! The two questions that the server asks its host: whom to admit, and how to answer an HTTP request.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, StatusCode, Uri, request::Parts},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use tickwire_proto::{Error, ErrorCode};

use super::{
    commands::Answer,
    events::{Event, Head},
    link::Link,
};
use crate::{Visitor, base64::Base64, lobby::Refusal};

pub(super) async fn admit(link: Arc<Link>, visitor: Visitor) -> Result<String, Error> {
    let Visitor { source, uri, headers, kind, room, ticket, .. } = visitor;
    let request = head(source, &uri, &headers);
    match link.ask(|call| Event::Admit { call, kind, room, ticket, request }).await {
        Some(Answer::Identity(identity)) => Ok(identity),
        Some(Answer::Refused { error, refusal: Some(code) }) => Err(Error::from(error).caused_by(Refusal(code))),
        Some(Answer::Refused { error, refusal: None }) => Err(error.into()),
        _ => Err(Error::new(ErrorCode::UpstreamFailed, "the admission hook gave no answer")),
    }
}

pub(super) fn fetch(
    link: Arc<Link>,
    parts: &Parts,
    body: Bytes,
    source: SocketAddr,
) -> impl Future<Output = Option<Response>> + use<> {
    let (method, request) = (parts.method.to_string(), head(source, &parts.uri, &parts.headers));
    async move { respond(link.ask(|call| Event::Fetch { call, method, request, body: Base64(body.into()) }).await) }
}

pub(super) fn respond(answer: Option<Answer>) -> Option<Response> {
    let Some(Answer::Response { status, headers, body }) = answer else { return None };
    let response = headers.into_iter().fold(Response::builder().status(status), |response, (name, value)| {
        response.header(name, value.chars().map(|latin1| latin1 as u8).collect::<Vec<_>>())
    });
    Some(response.body(Body::from(body.0)).unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response()))
}

fn head(source: SocketAddr, uri: &Uri, headers: &HeaderMap) -> Head {
    // The Fetch standard has a header's bytes as Latin-1.
    let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
    Head {
        address: source.ip().to_canonical(),
        target: uri.path_and_query().map_or("/", |target| target.as_str()).to_owned(),
        headers: headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
    }
}
