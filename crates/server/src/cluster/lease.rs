//! The task that keeps Redis in step with this node's rooms.

use std::{sync::Arc, time::Duration};

use redis::RedisResult;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::{Cluster, store::RENEW_EVERY};
use crate::rooms::Directory;

const RETRY_EVERY: Duration = Duration::from_millis(250);

/// Runs until a shutdown has closed the last room, and then frees the names.
pub(crate) async fn keep(cluster: Arc<Cluster>, directory: Arc<Directory>, shutdown: CancellationToken) {
    let (mut renewal, mut last_cause) = (Instant::now(), None);
    while !(shutdown.is_cancelled() && directory.room_count() == 0) {
        if let Err(error) = report(&cluster, &directory, &mut renewal).await {
            cluster.store.suspend();
            if last_cause.replace(error.to_string()) != Some(error.to_string()) {
                warn!(%error, "cannot use Redis; rooms go on, and joins are refused");
            }
            sleep(RETRY_EVERY).await;
            continue;
        }
        last_cause = None;
        tokio::select! {
            () = sleep_until(renewal) => {}
            () = directory.changed() => {}
            () = cluster.store.failed.notified() => renewal = Instant::now(),
            () = shutdown.cancelled(), if directory.room_count() == 0 => {}
        }
    }
    if let Err(error) = cluster.store.leave().await {
        warn!(%error, "could not free this node's rooms in Redis; their leases will run out");
    }
}

/// Reports the rooms that have changed, and all of them if the renewal is due or Redis was lost.
async fn report(cluster: &Cluster, directory: &Directory, renewal: &mut Instant) -> RedisResult<()> {
    let store = &cluster.store;
    let (mut connection, is_back) = match store.connection() {
        Some(connection) => (connection, false),
        None => (store.dial().await?, true),
    };
    let is_due = is_back || Instant::now() >= *renewal;
    if is_due {
        *renewal = Instant::now() + RENEW_EVERY;
        store.renew(&mut connection, &cluster.witness, &directory.kind_names()).await?;
    }
    for lost in store.report(&mut connection, &directory.take_changes(is_due)).await? {
        directory.evict(&lost);
    }
    if is_back {
        store.resume_with(connection);
        #[cfg(feature = "host")]
        directory.store.iter().for_each(|saves| saves.amnesia.send_replace(()));
        info!("reached Redis again");
    }
    Ok(())
}
