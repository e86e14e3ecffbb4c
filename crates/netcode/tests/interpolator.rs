//! Remote entities, by hand and over simulated links.

use std::collections::VecDeque;

use tickwire_netcode::{Error, Field, Interpolator, InterpolatorOptions};

type Remotes = Interpolator<u8, [f64; 1]>;

/// An entity moves one unit a millisecond and is sent 20 times a second, in order. Returns each frame's step,
/// and the final delay.
fn watch(seed: u64, latency: impl Fn(f64) -> f64, jitter: f64) -> (Vec<f64>, f64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut remotes = Remotes::new(&[Field::Linear], InterpolatorOptions::default()).unwrap();
    let mut arrival = 0.0_f64;
    let mut flying = VecDeque::new();
    for time in (0..400).map(|tick| f64::from(tick) * 50.0) {
        arrival = arrival.max(time + latency(time) + jitter * (rng.f64() * 2.0 - 1.0));
        flying.push_back((time, arrival));
    }
    let mut drawn = Vec::new();
    for now in (0..1200).map(|frame| f64::from(frame) * 16.0) {
        while let Some(&(time, arrival)) = flying.front().filter(|snapshot| snapshot.1 <= now) {
            remotes.push(1, time + 9e6, [time], arrival).unwrap();
            flying.pop_front();
        }
        drawn.extend(remotes.sample(now).unwrap().map(|(_, [x])| x));
    }
    (drawn.windows(2).map(|pair| pair[1] - pair[0]).collect(), remotes.delay())
}

#[test]
fn moves_steadily_and_never_backwards_at_150_ms_with_40_of_jitter() {
    for seed in 0..200 {
        let (steps, _) = watch(seed, |_| 150.0, 40.0);
        assert!(steps.iter().all(|&step| step >= 0.0), "seed {seed}");
        assert!(steps[120..].iter().all(|step| (step / 16.0 - 1.0).abs() < 0.15), "seed {seed}");
    }
}

#[test]
fn never_moves_backwards_through_a_stall_or_a_change_of_latency() {
    for seed in 0..20 {
        let stall = watch(seed, |time| if time == 5000.0 { 3000.0 } else { 150.0 }, 40.0);
        let change = watch(seed, |time| if (5000.0..10_000.0).contains(&time) { 900.0 } else { 50.0 }, 40.0);
        for (steps, delay) in [stall, change] {
            assert!(steps.iter().all(|&step| step >= 0.0), "seed {seed}");
            assert!(delay < 150.0 && (steps.last().unwrap() - 16.0).abs() < 2.0, "seed {seed} did not recover");
        }
    }
}

#[test]
fn the_delay_grows_with_jitter() {
    assert_eq!(watch(1, |_| 150.0, 0.0).1, 60.0);
    assert!((120.0..=140.0).contains(&watch(1, |_| 150.0, 40.0).1));
}

/// Sends `snapshots(tick)`, as ids, server times and positions, every 50 ms. Returns where entity 1 is drawn every 10 ms.
fn play(ticks: u32, snapshots: impl Fn(f64) -> Vec<(u8, f64, f64)>) -> Vec<f64> {
    let mut remotes = Remotes::new(&[Field::Linear], InterpolatorOptions::default()).unwrap();
    let mut drawn = Vec::new();
    for now in (0..ticks * 5).map(|frame| f64::from(frame) * 10.0) {
        if now % 50.0 == 0.0 {
            for (id, time, x) in snapshots(now) {
                remotes.push(id, time, [x], now).unwrap();
            }
        }
        drawn.extend(remotes.sample(now).unwrap().filter(|(id, _)| **id == 1).map(|(_, [x])| x));
    }
    drawn
}

fn is_steady(drawn: &[f64]) -> bool {
    drawn.windows(2).all(|pair| (pair[1] - pair[0] - 10.0).abs() < 1.0)
}

#[test]
fn follows_a_server_whose_time_is_reset_paused_set_forward_or_once_wrong() {
    let times: [fn(f64) -> f64; 4] = [
        |now| if now < 5000.0 { now + 9e6 } else { now - 5000.0 },
        |now| if now < 1000.0 { now } else { (now - 4000.0).max(1000.0) },
        |now| if now < 5000.0 { now } else { now + 9e6 },
        |now| if now == 5000.0 { 9e12 } else { now },
    ];
    for (case, time) in times.into_iter().enumerate() {
        let drawn = play(300, |now| vec![(1, time(now), now)]);
        assert!(drawn[600..].iter().zip(600..).all(|(x, frame)| f64::from(frame) * 10.0 - x < 520.0), "case {case}");
        assert!(is_steady(&drawn[1100..]), "case {case}");
        assert!((drawn[1499] - (14_990.0 - 60.0)).abs() < 1.0, "case {case}");
    }
}

#[test]
fn old_and_repeated_snapshots_among_fresh_ones_disturb_nothing() {
    let drawn = play(200, |now| {
        vec![(1, now, now), (1, now, now), (1, now - 50.0, -1.0), (1, now - 9000.0, -1.0), (2, 0.0, 0.0)]
    });
    assert!(is_steady(&drawn[100..]));
    assert!((drawn[999] - (9990.0 - 60.0)).abs() < 1.0);
}

#[test]
fn waits_for_the_furthest_of_many_senders() {
    let senders = |now: f64| (2..50).map(move |id| (id, now - 50.0 + f64::from(id), 0.0));
    let drawn = play(200, |now| senders(now).chain([(1, now - 300.0, now)]).collect());
    assert!(is_steady(&drawn[300..]));
}

#[test]
fn an_entity_that_is_no_longer_sent_comes_to_rest_where_the_server_left_it() {
    let drawn = play(60, |now| vec![(if now <= 1000.0 { 1 } else { 2 }, now, now)]);
    assert_eq!([drawn[150], drawn[299]], [1100.0, 1000.0]);
    assert!(drawn.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 11.0));
}

#[test]
fn a_hidden_tab_keeps_only_what_can_still_be_drawn() {
    let mut remotes = Remotes::new(&[Field::Linear], InterpolatorOptions::default()).unwrap();
    for time in (0..=1200).map(|tick| f64::from(tick) * 50.0) {
        remotes.push(1, time, [time], time).unwrap();
    }
    let drawn = |now| remotes.clone().sample(now).unwrap().next().unwrap().1[0];
    assert_eq!([drawn(0.0), drawn(60_000.0)], [58_450.0, 59_940.0]);
}

/// What is drawn at `time`, of an entity that is at `from` at time 0 and at `to` at 100.
fn between(field: Field, from: f64, to: f64, teleport: bool, time: f64) -> f64 {
    let mut options = InterpolatorOptions::default();
    (options.min_delay, options.max_delay, options.teleport_distance) = (100.0, 100.0, 50.0);
    let mut remotes = Remotes::new(&[field], options).unwrap();
    remotes.push(1, 0.0, [from], 0.0).unwrap();
    let add = if teleport { Remotes::teleport } else { Remotes::push };
    add(&mut remotes, 1, 100.0, [to], 100.0).unwrap();
    remotes.sample(time + 100.0).unwrap().next().unwrap().1[0]
}

#[test]
fn extrapolation_is_bounded() {
    let drawn = [-50.0, 50.0, 150.0, 9000.0].map(|time| between(Field::Linear, 0.0, 10.0, false, time));
    assert_eq!(drawn, [0.0, 5.0, 15.0, 20.0]);
}

#[test]
fn angles_turn_the_short_way() {
    assert_eq!(between(Field::Degrees, 350.0, 10.0, false, 25.0), 355.0);
    assert!((between(Field::Radians, -3.0, 3.0, false, 50.0) + std::f64::consts::PI).abs() < 1e-9);
}

#[test]
fn teleports_and_discrete_fields_jump_on_time() {
    for (field, to, flag) in [(Field::Linear, 10.0, true), (Field::Linear, 51.0, false), (Field::Discrete, 3.0, false)]
    {
        assert_eq!([99.0, 100.0, 150.0].map(|time| between(field, 0.0, to, flag, time)), [0.0, to, to]);
    }
}

#[test]
fn memory_is_bounded_and_nonsense_is_refused() {
    let mut options = InterpolatorOptions::default();
    options.max_entities = 1;
    let mut remotes = Remotes::new(&[Field::Linear], options).unwrap();
    for time in (0..1000).map(f64::from) {
        remotes.push(1, time, [time], time).unwrap();
    }
    assert_eq!(remotes.sample(0.0).unwrap().next(), Some((&1, [1000.0 - 256.0])));
    assert_eq!(remotes.push(1, 5.0, [0.0], 1000.0), Ok(false));
    assert!(matches!(remotes.push(1, 1000.0, [f64::NAN], 1000.0), Err(Error::BadNumber(_))));
    assert_eq!(remotes.push(2, 1000.0, [0.0], 1000.0), Err(Error::TooManyEntities));
    assert!(remotes.remove(&1));
    assert_eq!(remotes.push(2, 1000.0, [0.0], 1000.0), Ok(true));
}

#[test]
fn within_a_second_of_an_outage_playback_is_back_at_its_usual_delay() {
    for (seed, outage) in (0..60).zip([300.0, 800.0, 3000.0].into_iter().cycle()) {
        let lag_after = |outage: f64| {
            let (steps, _) = watch(seed, |time| if time == 5000.0 { 75.0 + outage } else { 75.0 }, 20.0);
            let frames = (6075.0 + outage) as usize / 16;
            frames as f64 * 16.0 - steps[..frames].iter().sum::<f64>()
        };
        assert!((lag_after(outage) - lag_after(0.0)).abs() < 25.0, "seed {seed}, {outage} ms");
    }
}
