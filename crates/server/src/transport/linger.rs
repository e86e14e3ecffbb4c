//! A connection that is closed with unread input is reset, and its peer may lose the close code. The
//! WebSocket library stops reading at an oversized message, so the rest is read here, below it.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf, copy, sink},
    runtime::Handle,
    time::timeout,
};

pub(crate) trait Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static {}
impl<S: AsyncRead + AsyncWrite + Unpin + Send + 'static> Stream for S {}

/// Ends the output, and discards input until the peer hangs up too.
pub(crate) async fn hang_up(stream: &mut impl Stream) -> io::Result<()> {
    stream.shutdown().await?;
    copy(stream, &mut sink()).await.map(drop)
}

/// On drop, hangs up, for at most `patience`.
pub(crate) struct Lingering<S: Stream> {
    stream: Option<S>,
    patience: Duration,
}

impl<S: Stream> Lingering<S> {
    pub(crate) fn new(stream: S, patience: Duration) -> Self {
        Self { stream: Some(stream), patience }
    }

    fn stream(&mut self) -> Pin<&mut S> {
        Pin::new(self.stream.as_mut().expect("only drop takes the stream"))
    }
}

impl<S: Stream> Drop for Lingering<S> {
    fn drop(&mut self) {
        if let (Some(mut stream), Ok(runtime)) = (self.stream.take(), Handle::try_current()) {
            let patience = self.patience;
            runtime.spawn(async move { timeout(patience, hang_up(&mut stream)).await });
        }
    }
}

impl<S: Stream> AsyncRead for Lingering<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.stream().poll_read(cx, buffer)
    }
}

impl<S: Stream> AsyncWrite for Lingering<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.stream().poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.stream().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.stream().poll_shutdown(cx)
    }
}
