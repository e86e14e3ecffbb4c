//! Static files.

use std::{fs, net::SocketAddr};

use tempfile::TempDir;
use tickwire_server::Server;

use crate::support::*;

/// Serves the folder `www` of a new one, at `/` and at `/again`. Each file holds its own name.
async fn serve_files(names: &[&str]) -> (TempDir, SocketAddr) {
    let parent = TempDir::new().unwrap();
    for name in names {
        let path = parent.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, name).unwrap();
    }
    let www = parent.path().join("www");
    (parent, serve(Server::new().files("/", &www).files("/again", www)).await)
}

fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

async fn status(address: SocketAddr, path: &str, headers: &[&str]) -> u16 {
    get(address, path, headers).await.0[9..12].parse().unwrap()
}

#[tokio::test]
async fn hidden_files_are_not_served_however_they_are_spelled() {
    let names =
        ["www/index.html", "www/.env", "www/.git/config", "www/a b/.env", "www/.well-known/id", "www/a b/index.html"];
    let (_folder, address) = serve_files(&names).await;
    for prefix in ["", "/again"] {
        for path in
            ["/.env", "/%2Eenv", "/.git/config", "/.git", "/a%20b/.env", "/a%20b%2F.env", "/.well-known/../.env"]
        {
            assert_eq!(status(address, &format!("{prefix}{path}"), &[]).await, 404, "{path}");
        }
        for (path, name) in [("/", names[0]), ("/.well-known/id", names[4]), ("/a%20b/", names[5])] {
            assert_eq!(get(address, &format!("{prefix}{path}"), &[]).await.1, name);
        }
    }
    assert_eq!(status(address, "/a%20b", &[]).await, 307);
    assert_eq!(status(address, "//a%20b", &[]).await, 404);
}

#[cfg(unix)]
#[tokio::test]
async fn links_are_followed_only_inside_the_folder() {
    let (folder, address) = serve_files(&["private/key", "www/.pnpm/lib/main.js", "www/page/other"]).await;
    let links = [
        ("../private", "out"),
        ("../private/key", "key"),
        ("../../private/key", "page/index.html"),
        (".pnpm/lib", "lib"),
    ];
    for (target, link) in links {
        std::os::unix::fs::symlink(target, folder.path().join("www").join(link)).unwrap();
    }
    for path in ["/out/key", "/out", "/key", "/page/", "/page/index.html"] {
        assert_eq!(status(address, path, &[]).await, 404, "{path}");
    }
    assert_eq!(get(address, "/lib/main.js", &[]).await.1, "www/.pnpm/lib/main.js");
}

#[tokio::test]
async fn an_edit_shows_at_the_next_request_and_an_unchanged_file_is_not_sent_again() {
    let (folder, address) = serve_files(&["www/game.js"]).await;
    let (head, _) = get(address, "/game.js", &[]).await;
    assert_eq!(header(&head, "cache-control"), Some("no-cache"));
    let by_tag = format!("If-None-Match: {}", header(&head, "etag").unwrap());
    let by_date = format!("If-Modified-Since: {}", header(&head, "last-modified").unwrap());
    assert_eq!(status(address, "/game.js", &[&by_tag, &by_date]).await, 304);
    fs::write(folder.path().join("www/game.js"), "edited").unwrap();
    assert_eq!(get(address, "/game.js", &[&by_tag, &by_date]).await.1, "edited");
    assert_eq!(get(address, "/game.js", &["Range: bytes=2-", "If-Range: \"old\""]).await.1, "edited");
}

#[tokio::test]
async fn code_is_compressed_and_images_are_not() {
    let (_folder, address) = serve_files(&["www/a.js", "www/a.wasm", "www/a.png"]).await;
    for (path, encoding) in [("/a.js", Some("gzip")), ("/a.wasm", Some("gzip")), ("/a.png", None)] {
        assert_eq!(header(&get(address, path, &["Accept-Encoding: br, gzip"]).await.0, "content-encoding"), encoding);
    }
}
