//! What answers a request that no file does: the game's own routes, and then a single-page app's page.

use std::{fmt, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Extension, Router,
    body::{Body, HttpBody, to_bytes},
    extract::{Request, State},
    http::{Method, StatusCode, Uri, header, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use tokio::{sync::Semaphore, time::timeout};

use crate::admission::Gate;

const MAX_BODY_BYTES: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// For all the requests that the game's routes have yet to answer. Each counts its body, and this much for its head.
const MAX_WAITING_BYTES: usize = 128 << 20;
const HEAD_BYTES: usize = 32 << 10;

/// Gets a request, its body and its sender. `None` passes the request on.
type Routes = Box<dyn Fn(&Parts, Bytes, SocketAddr) -> BoxFuture<'static, Option<Response>> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Pages {
    pub(crate) routes: Option<Routes>,
    /// The path of the file that a browser gets for any other page.
    pub(crate) fallback: Option<Uri>,
}

struct Site {
    pages: Pages,
    gate: Arc<Gate>,
    waiting: Semaphore,
}

impl Pages {
    pub(super) fn behind(self, files: Router<Arc<Gate>>, gate: Arc<Gate>) -> Router<Arc<Gate>> {
        if self.routes.is_none() && self.fallback.is_none() {
            return files;
        }
        let site = Site { pages: self, gate, waiting: Semaphore::new(MAX_WAITING_BYTES) };
        files.layer(middleware::from_fn_with_state(Arc::new(site), answer))
    }
}

impl fmt::Debug for Pages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pages").field("fallback", &self.fallback).finish_non_exhaustive()
    }
}

async fn answer(
    State(site): State<Arc<Site>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
    files: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    let is_read = matches!(parts.method, Method::GET | Method::HEAD);
    if is_read {
        let file = files.clone().run(Request::from_parts(parts.clone(), Body::empty())).await;
        if file.status() != StatusCode::NOT_FOUND {
            return file;
        }
    }
    match site.ask_routes(&parts, body, peer).await {
        Ok(Some(response)) => return response,
        Ok(None) => {}
        Err(status) => return status.into_response(),
    }
    // A script or an image that is missing must not load as a page.
    let accepted = parts.headers.get(header::ACCEPT).and_then(|kinds| kinds.to_str().ok()).unwrap_or_default();
    match &site.pages.fallback {
        Some(page) if is_read && accepted.contains("text/html") => {
            parts.uri = page.clone();
            files.run(Request::from_parts(parts, Body::empty())).await
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

impl Site {
    async fn ask_routes(&self, parts: &Parts, body: Body, peer: SocketAddr) -> Result<Option<Response>, StatusCode> {
        let Some(routes) = &self.pages.routes else { return Ok(None) };
        let size = body.size_hint().exact().unwrap_or(MAX_BODY_BYTES as u64);
        if size > MAX_BODY_BYTES as u64 {
            return Err(StatusCode::PAYLOAD_TOO_LARGE);
        }
        let share = self.waiting.try_acquire_many(size as u32 + HEAD_BYTES as u32);
        let _share = share.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
        let body = timeout(BODY_TIMEOUT, to_bytes(body, MAX_BODY_BYTES)).await;
        let body = body.map_err(|_| StatusCode::REQUEST_TIMEOUT)?.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?;
        Ok(routes(parts, body, self.gate.proxies.source(peer, &parts.headers)).await)
    }
}
