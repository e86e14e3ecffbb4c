use super::*;

fn put(record: &str, handover: Option<&str>) -> Write {
    Write::Put { record: record.into(), handover: handover.map(Into::into), can_wait: false }
}

fn open(folder: &tempfile::TempDir) -> Result<Arc<Store>, Error> {
    Store::in_folder(folder.path(), Duration::from_millis(50))
}

#[tokio::test]
async fn only_the_newest_owner_writes_and_a_handover_serves_once() {
    let folder = tempfile::tempdir().unwrap();
    let (store, key) = (open(&folder).unwrap(), || "cards/A".to_owned());
    let first = Lease::new(key());
    assert!(store.write(first.clone(), put("one", Some("sessions"))).await.unwrap());
    assert!(!store.write(Lease::new(key()), put("a stranger's", None)).await.unwrap());

    let second = store.claim(key()).await.unwrap().unwrap();
    assert_eq!((&second.record[..], second.handover.as_deref()), (&b"one"[..], Some(&b"sessions"[..])));
    for stale in [put("stale", None), Write::CountFailure, Write::SetAside, Write::Delete] {
        assert!(!store.write(first.clone(), stale).await.unwrap());
    }
    assert!(store.write(second.lease, Write::CountFailure).await.unwrap());

    let third = store.claim(key()).await.unwrap().unwrap();
    assert_eq!((&third.record[..], third.handover, third.failures), (&b"one"[..], None, 1));
    assert!(store.write(third.lease, Write::SetAside).await.unwrap());
    assert!(!store.has(key()).await.unwrap());
}

#[tokio::test]
async fn a_file_has_one_server_and_forgets_what_is_a_week_old() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder).unwrap();
    assert!(open(&folder).unwrap_err().message().contains("another server is using it"));
    for key in ["old", "young"] {
        store.write(Lease::new(key.into()), put("", None)).await.unwrap();
    }
    drop(store);

    let edit =
        |sql| rusqlite::Connection::open(folder.path().join("rooms.sqlite")).unwrap().execute_batch(sql).unwrap();
    edit("UPDATE rooms SET saved_at = saved_at - 7 * 86400 + iif(key = 'old', -60, 60)");
    let store = open(&folder).unwrap();
    assert_eq!((store.has("old".into()).await.unwrap(), store.has("young".into()).await.unwrap()), (false, true));
    drop(store);

    edit("PRAGMA user_version = 2");
    assert!(open(&folder).unwrap_err().message().contains("needs a later tickwire"));
}

#[test]
fn any_changed_or_missing_byte_of_a_record_is_noticed() {
    let (players, spectators) = (vec![1, 3], vec![]);
    let header =
        Header { fingerprint: [7; 8], is_public: true, is_reserved: false, last_player: 3, players, spectators };
    let bytes = Record::write(&header, b"two\nlines");
    assert_eq!(Record::read(bytes.clone()).unwrap().body, b"two\nlines");
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 4;
        for damaged in [changed, bytes[..at].to_vec()] {
            assert_eq!(Record::read(damaged).err().map(|error| error.code()), Some(ErrorCode::RestoreFailed));
        }
    }
}
