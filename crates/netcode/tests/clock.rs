//! The clock against simulated links. `--nocapture` prints the figures in `docs/netcode.md`.

use fastrand::Rng;
use tickwire_netcode::{Clock, Error};

const OFFSET: f64 = 1_234_567.0;
const SEEDS: u64 = 2000;

fn uniform(rng: &mut Rng) -> f64 {
    70.0 + 60.0 * rng.f64()
}

fn normal(rng: &mut Rng) -> f64 {
    (100.0 + 30.0 * ((0..12).map(|_| rng.f64()).sum::<f64>() - 6.0)).max(0.0)
}

fn spiky(rng: &mut Rng) -> f64 {
    uniform(rng) + if rng.u8(..10) == 0 { 1000.0 * rng.f64() } else { 0.0 }
}

/// Pings on the clock's own schedule, reads it every frame, and returns its error at the end.
fn run(seed: u64, latency: fn(&mut Rng) -> f64, ordered: bool, end: u32, offset: impl Fn(f64) -> f64) -> f64 {
    let (mut rng, mut clock) = (Rng::with_seed(seed), Clock::new());
    let mut flying: Vec<(f64, f64, f64)> = Vec::new();
    let (mut next_ping, mut there, mut back, mut last) = (0.0, 0.0_f64, 0.0_f64, None);
    for now in (0..=end).step_by(5).map(f64::from) {
        if now >= next_ping {
            next_ping = now + clock.next_ping();
            there = (now + latency(&mut rng)).max(if ordered { there } else { 0.0 });
            back = (there + latency(&mut rng)).max(if ordered { back } else { 0.0 });
            flying.push((now, there + offset(there), back));
        }
        for (sent, server, received) in flying.extract_if(.., |pong| pong.2 <= now) {
            clock.add_sample(sent, server, received).unwrap();
        }
        let reading = clock.now(now).unwrap();
        assert!(reading >= last, "seed {seed} ran backwards at {now}");
        last = reading;
    }
    (last.unwrap() - f64::from(end) - offset(end.into())).abs()
}

fn share_within_10_ms(name: &str, latency: fn(&mut Rng) -> f64, ordered: bool) -> f64 {
    let errors: Vec<_> = (0..SEEDS).map(|seed| run(seed, latency, ordered, 5000, |_| OFFSET)).collect();
    let share = errors.iter().filter(|&&error| error <= 10.0).count() as f64 / SEEDS as f64;
    println!("{name}: worst {:.1} ms, {:.2}% within 10 ms", errors.into_iter().fold(0.0, f64::max), share * 100.0);
    share
}

#[test]
fn is_within_10_ms_after_five_seconds() {
    assert_eq!(share_within_10_ms("uniform", uniform, true), 1.0);
}

#[test]
fn copes_with_wider_jitter_and_outliers() {
    assert!(share_within_10_ms("normal", normal, true) > 0.99);
    assert!(share_within_10_ms("outliers", spiky, false) > 0.99);
}

#[test]
fn follows_drift_and_steps_without_running_backwards() {
    for seed in 0..20 {
        assert!(run(seed, uniform, true, 400_000, |time| time * 50e-6) < 15.0, "drift, seed {seed}");
        for step in [-3000.0, 3000.0] {
            let offset = |time| if time < 10_000.0 { 0.0 } else { step };
            assert!(run(seed, uniform, true, 30_000, offset) < 10.0, "step of {step}, seed {seed}");
        }
    }
}

#[test]
fn ignores_a_wrong_timestamp_and_refuses_nonsense() {
    let mut clock = Clock::new();
    for ping in 0..20 {
        let sent = f64::from(ping) * 100.0;
        clock.add_sample(sent, if ping == 10 { 1e9 } else { sent + 520.0 }, sent + 40.0).unwrap();
    }
    assert!(matches!(clock.add_sample(0.0, f64::NAN, 1.0), Err(Error::BadNumber(_))));
    assert!(matches!(clock.add_sample(2.0, 0.0, 1.0), Err(Error::BadArgument(_))));
    assert_eq!((clock.offset(), clock.round_trip()), (Some(500.0), Some(40.0)));
}
