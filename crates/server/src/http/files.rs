//! Static files: only those that are meant, never stale, and compressed.

use std::{
    fs::Metadata,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::UNIX_EPOCH,
};

use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    http::{Extensions, HeaderMap, HeaderValue, Method, StatusCode, Version, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use percent_encoding::percent_decode_str;
use tokio::{sync::Semaphore, task::spawn_blocking};
use tower_http::{
    compression::{CompressionLayer, CompressionLevel},
    services::ServeDir,
};

/// A compressor takes some 300 KiB until its download ends. Further downloads go uncompressed.
const MAX_COMPRESSORS: usize = 128;

/// Nearly as small as the default, in half the time.
const GZIP_LEVEL: CompressionLevel = CompressionLevel::Precise(4);

struct Folder {
    root: PathBuf,
    compressors: Arc<Semaphore>,
}

pub(super) fn router(root: PathBuf) -> Router {
    let files = ServeDir::new(&root);
    let folder = Arc::new(Folder { root, compressors: Arc::new(Semaphore::new(MAX_COMPRESSORS)) });
    Router::new()
        .fallback_service(files)
        .layer(CompressionLayer::new().quality(GZIP_LEVEL).compress_when(is_compressible))
        .layer(middleware::from_fn_with_state(folder, serve))
}

async fn serve(State(folder): State<Arc<Folder>>, mut request: Request, next: Next) -> Response {
    let (root, path) = (folder.root.clone(), request.uri().path().to_owned());
    let Ok(Some(file)) = spawn_blocking(move || find(&root, &path)).await else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let tag = entity_tag(&file).ok().filter(|_| file.is_file());
    let is_known = matches!(*request.method(), Method::GET | Method::HEAD)
        && tag.as_ref().is_some_and(|tag| request.headers().get(header::IF_NONE_MATCH) == Some(tag));
    // A date cannot tell two edits within a second apart, nor see an older file put back.
    request.headers_mut().remove(header::IF_MODIFIED_SINCE);
    // A weak tag cannot vouch for a range, and the rest of another version would corrupt a download.
    if request.headers().contains_key(header::IF_RANGE) {
        request.headers_mut().remove(header::RANGE);
    }
    let permit = folder.compressors.clone().try_acquire_owned().ok();
    if permit.is_none() {
        request.headers_mut().remove(header::ACCEPT_ENCODING);
    }
    let mut response = if is_known { StatusCode::NOT_MODIFIED.into_response() } else { next.run(request).await };
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response.headers_mut().extend(tag.map(|tag| (header::ETAG, tag)));
    if !response.headers().contains_key(header::CONTENT_ENCODING) {
        return response;
    }
    // The body keeps the permit.
    response.map(|body| {
        Body::new(body.map_frame(move |frame| {
            let _held = &permit;
            frame
        }))
    })
}

/// What a URL's path leads to, unless that is hidden, outside the folder, or neither a file nor a folder.
fn find(root: &Path, url_path: &str) -> Option<Metadata> {
    // The redirect to such a folder would lead to another host.
    if url_path.starts_with("//") || url_path.starts_with("/\\") {
        return None;
    }
    let decoded = percent_decode_str(url_path).decode_utf8().ok()?;
    // Anew each time, since a deploy may point a link at another folder.
    let root = root.canonicalize().ok()?;
    let mut path = root.clone();
    for segment in decoded.split(['/', '\\']).filter(|segment| !segment.is_empty()) {
        if segment.starts_with('.') && segment != ".well-known" {
            return None;
        }
        path.push(segment);
    }
    if url_path.ends_with('/') {
        path.push("index.html");
    }
    let target = path.canonicalize().ok().filter(|target| target.starts_with(&root))?;
    target.metadata().ok().filter(|found| found.is_file() || found.is_dir())
}

/// Weak, since it stands for the compressed bytes too.
fn entity_tag(file: &Metadata) -> io::Result<HeaderValue> {
    let modified = file.modified()?.duration_since(UNIX_EPOCH).map_err(io::Error::other)?;
    HeaderValue::try_from(format!("W/\"{:x}-{:x}\"", modified.as_nanos(), file.len())).map_err(io::Error::other)
}

/// Images, sound and fonts are compressed already.
fn is_compressible(status: StatusCode, _: Version, headers: &HeaderMap, _: &Extensions) -> bool {
    let kind = headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    status == StatusCode::OK && ["text/", "javascript", "json", "xml", "wasm"].iter().any(|word| kind.contains(word))
}
