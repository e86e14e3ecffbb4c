//! A world, its viewers and their replicas, on seeded schedules.

mod model;

use std::sync::Arc;

use fastrand::Rng;
use model::{Entries, KEY, Plain, apply, changes, edit_table, random_schema};
use tickwire_sync::{Kind, Moment, Replica, Schema, View, Viewer, World};

struct Room {
    schema: Schema,
    world: World,
    radius: Option<f64>,
    /// As the game has it, and as the world was last told.
    tables: Vec<Entries>,
    published: Vec<Entries>,
    time: f64,
}

struct Player {
    viewer: Viewer,
    replica: Replica,
    tables: Vec<Entries>,
}

impl Room {
    fn new(schema: Schema, radius: Option<f64>) -> Self {
        let (world, tables) = (World::new(Arc::new(schema.clone()), &[radius]), vec![Vec::new(); schema.0.len()]);
        Self { schema, world, radius, published: tables.clone(), tables, time: 0.0 }
    }

    /// One map of things with an x, a y and a counter.
    fn of_things(radius: Option<f64>, positions: impl IntoIterator<Item = [i32; 2]>) -> Self {
        let mut room = Self::new(Schema(vec![(KEY, Kind::Record(vec![Kind::Int(-9999, 9999); 3]))]), radius);
        room.tables[0] = (0..).zip(positions).map(|(id, [x, y])| (Plain::Number(id.into()), thing(x, y, 0))).collect();
        room.publish();
        room
    }

    fn edit(&mut self, rng: &mut Rng) {
        for _ in 0..rng.usize(..6) {
            let index = rng.usize(..self.tables.len());
            edit_table(rng, &self.schema.0[index], &mut self.tables[index]);
        }
    }

    fn publish(&mut self) {
        self.time += 50.0;
        let tape = changes(self.time, &self.published, &self.tables, self.radius.is_some());
        self.world.apply(&mut tape.reader()).unwrap();
        self.published = self.tables.clone();
    }

    fn join(&self, budget: Option<f64>) -> Player {
        let (viewer, replica) = (Viewer::new(&self.world, budget), Replica::new(self.schema.clone()));
        Player { viewer, replica, tables: vec![Vec::new(); self.tables.len()] }
    }

    fn update(&self, player: &mut Player, views: &[View]) -> Option<Vec<u8>> {
        let update = player.viewer.update(&self.world, views, self.time)?;
        let applied = player.replica.apply(&update).unwrap();
        assert_eq!(applied.moment, Moment { time: self.time as i64, span: 50 });
        apply(&self.schema, &mut player.tables, &applied.changes);
        Some(update)
    }

    fn views_of_all(&self) -> Vec<View> {
        vec![View::All; self.tables.len()]
    }
}

fn thing(x: i32, y: i32, counter: i32) -> Plain {
    Plain::List([x, y, counter].map(|number| Plain::Number(number.into())).into())
}

fn field(entry: &(Plain, Plain), index: usize) -> i32 {
    let Plain::List(fields) = &entry.1 else { unreachable!() };
    let Plain::Number(number) = fields[index] else { unreachable!() };
    number as i32
}

#[test]
fn after_each_update_a_player_has_exactly_their_view() {
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let mut room = Room::new(random_schema(rng), None);
        let mut players = Vec::new();
        for step in 0..60 {
            room.edit(rng);
            room.publish();
            players.extend((step % 20 == 0).then(|| room.join(None)));
            for player in &mut players {
                // A slow player misses updates.
                if rng.u8(..4) == 0 {
                    continue;
                }
                let shares = [1.0, 1.0, 0.9, 0.3][rng.usize(..4)];
                let mut pick = |entries: &Entries| (0..entries.len() as u32).filter(|_| rng.f64() < shares).collect();
                let picked: Vec<Vec<u32>> = room.tables.iter().map(&mut pick).collect();
                let seen = |(indexes, entries): (&Vec<u32>, &Entries)| -> Entries {
                    indexes.iter().map(|&index| entries[index as usize].clone()).collect()
                };
                let views: Vec<_> = picked.iter().cloned().map(View::Only).collect();
                room.update(player, &views);
                assert_eq!(player.tables, picked.iter().zip(&room.tables).map(seen).collect::<Vec<_>>(), "seed {seed}");
                assert_eq!(room.update(player, &views), None, "seed {seed}");
            }
        }
    }
}

#[test]
fn the_bytes_are_the_same_whatever_is_hidden() {
    let run = |secrets: u64| {
        let (open, secret) = (&mut Rng::with_seed(1), &mut Rng::with_seed(secrets));
        let mut room = Room::of_things(None, [[0, 0]; 10]);
        let mut player = room.join(None);
        let mut step = |id: i32| {
            let entries = &mut room.tables[0];
            entries.retain(|entry| field(entry, 2) == 0 || secret.bool());
            entries.extend(secret.bool().then(|| (Plain::Number((1000 + id).into()), thing(secret.i32(0..99), 0, 1))));
            entries.extend(open.bool().then(|| (Plain::Number((10 + id).into()), thing(open.i32(0..99), 0, 0))));
            let changed = Plain::Number(open.i32(0..10).into());
            entries.iter_mut().find(|entry| entry.0 == changed).unwrap().1 = thing(open.i32(0..2), 0, 0);
            // As in a map that is kept sorted.
            if let Some(hidden) = entries.iter().rposition(|entry| field(entry, 2) == 1) {
                let entry = entries.remove(hidden);
                entries.insert(secret.usize(..=hidden), entry);
            }
            let shown = (0..entries.len() as u32).filter(|&index| field(&entries[index as usize], 2) == 0).collect();
            room.publish();
            room.update(&mut player, &[View::Only(shown)])
        };
        (0..200).map(&mut step).collect::<Vec<_>>()
    };
    assert_eq!(run(2), run(3));
}

#[test]
fn a_thing_enters_at_the_radius_and_leaves_a_tenth_beyond() {
    let mut room = Room::of_things(Some(100.0), [[0, 0]]);
    let mut player = room.join(None);
    for (x, is_seen) in [(101, false), (100, true), (110, true), (111, false), (105, false), (-100, true)] {
        room.tables[0][0].1 = thing(x, 7, 0);
        room.publish();
        room.update(&mut player, &[View::Near([0.0, 7.0])]);
        assert_eq!(player.tables[0].len(), usize::from(is_seen), "at {x}");
    }
}

#[test]
fn a_budget_holds_its_rate_favours_the_near_starves_none_and_delays_no_removal() {
    let rng = &mut Rng::with_seed(1);
    let mut room = Room::of_things(Some(500.0), (0..500).map(|x| [x, 0]));
    let (mut player, views) = (room.join(Some(2000.0)), [View::Near([0.0, 0.0])]);
    room.update(&mut player, &views);
    assert_eq!(player.tables, room.tables);

    let (mut bytes, mut lags) = (0, [0; 2]);
    for tick in 1..=400 {
        room.tables[0].iter_mut().for_each(|entry| entry.1 = thing(field(entry, 0), rng.i32(0..9), tick));
        if tick % 10 == 0 {
            room.tables[0].remove(250);
        }
        room.publish();
        bytes += room.update(&mut player, &views).map_or(0, |update| update.len());
        let seen = &player.tables[0];
        assert_eq!(seen.len(), room.tables[0].len());
        assert!(seen.iter().all(|entry| tick - field(entry, 2) < 60), "at tick {tick}");
        lags = [lags[0] + tick - field(&seen[0], 2), lags[1] + tick - field(&seen[400], 2)];
    }
    assert!((36_000..41_000).contains(&bytes), "{bytes}");
    assert!(lags[0] * 4 < lags[1], "{lags:?}");

    for _ in 0..60 {
        room.publish();
        room.update(&mut player, &views);
    }
    assert_eq!((&player.tables, player.viewer.is_behind()), (&room.tables, false));
}

#[test]
fn under_a_budget_an_entry_that_only_moves_in_the_order_never_vanishes() {
    let mut room = Room::of_things(None, [[0, 0]; 100]);
    let mut player = room.join(Some(1.0));
    for _ in 0..5 {
        room.update(&mut player, &[View::All]);
        assert_eq!(player.tables, room.tables);
        room.tables[0].reverse();
        room.publish();
    }
}

#[test]
fn a_small_edit_of_something_large_takes_few_bytes() {
    let line = |n: u8| Plain::Bytes(vec![n; 60]);
    let lines = |from: u8| Plain::List((from..from + 100).map(line).collect());
    let tiles = |tile: u8| Plain::Bytes([vec![1; 5000], vec![tile], vec![2; 5000]].concat());
    let log = Kind::Array(Box::new(Kind::Bytes), 100);
    for (kind, values, most) in [(Kind::Bytes, [3, 4, 5].map(tiles), 15), (log, [1, 2, 1].map(lines), 75)] {
        let mut room = Room::new(Schema(vec![(Kind::NO_KEY, kind)]), None);
        let mut player = room.join(None);
        let sizes = values.map(|value| {
            room.tables[0] = vec![(Plain::Number(0.0), value)];
            room.publish();
            let size = room.update(&mut player, &[View::All]).unwrap().len();
            assert_eq!(player.tables, room.tables);
            size
        });
        assert!(sizes[1] <= most && sizes[2] <= most, "{sizes:?}");
    }
}

/// Two updates of a random room.
fn two_updates(seed: u64) -> Option<(Schema, [Vec<u8>; 2])> {
    let rng = &mut Rng::with_seed(seed);
    let mut room = Room::new(random_schema(rng), None);
    let mut player = room.join(None);
    let [first, second] = [(); 2].map(|()| {
        (0..5).for_each(|_| room.edit(rng));
        room.publish();
        room.update(&mut player, &room.views_of_all())
    });
    Some((room.schema, [first?, second?]))
}

#[test]
fn any_changed_byte_is_an_error_and_so_is_all_that_follows() {
    for (schema, [first, second]) in (0..100).filter_map(two_updates) {
        for index in 0..first.len() {
            let (mut replica, mut damaged) = (Replica::new(schema.clone()), first.clone());
            damaged[index] ^= 1 << (index % 8);
            assert!(replica.apply(&damaged).is_err() && replica.apply(&first).is_err());
        }
        assert!(Replica::new(schema.clone()).apply(&[]).is_err());
        assert!(first.last() == Some(&0) || Replica::new(schema).apply(&second).is_err());
    }
}

#[test]
fn damage_behind_a_right_check_byte_is_an_error_or_a_well_formed_state() {
    let (rng, mut errors) = (&mut Rng::with_seed(1), 0);
    for (schema, [first, second]) in (0..300).filter_map(two_updates) {
        for _ in 0..30 {
            let mut damaged = second[..rng.usize(1..second.len())].to_vec();
            let index = rng.usize(..damaged.len());
            damaged[index] = rng.u8(..);
            let sum = |sum: u8, &byte: &u8| sum.wrapping_mul(29).wrapping_add(byte).wrapping_add(1);
            damaged.push(damaged.iter().fold(first[first.len() - 1], sum));

            let (mut replica, mut tables) = (Replica::new(schema.clone()), vec![Vec::new(); schema.0.len()]);
            apply(&schema, &mut tables, &replica.apply(&first).unwrap().changes);
            match replica.apply(&damaged) {
                Ok(applied) => apply(&schema, &mut tables, &applied.changes),
                Err(error) => errors += usize::from(!error.message().contains("damaged")),
            }
        }
    }
    assert!(errors > 5000, "{errors}");
}
