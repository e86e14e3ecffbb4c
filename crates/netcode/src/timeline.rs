//! Whole states in time. A page and its room find the same place among them, one to draw and one to rewind.

use std::collections::VecDeque;

use crate::{
    InterpolatorOptions,
    playhead::{JUMP, Playhead},
};

/// The times of a room's states, which are numbered from 0.
///
/// A place on it is a frame's number, plus the share of the way to the next.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// When things began to move towards each frame, and when they were there.
    frames: VecDeque<(f64, f64)>,
    first: f64,
}

impl Timeline {
    /// Adds a frame whose changes took `span`, and returns its number. One that is no later replaces the last.
    pub fn push(&mut self, time: f64, span: f64) -> f64 {
        match self.newest() {
            Some(newest) if time <= newest => {}
            newest => self.frames.push_back(((time - span).max(newest.unwrap_or(time)), time)),
        }
        self.first + self.frames.len() as f64 - 1.0
    }

    /// Forgets the frames that no time from this one on needs.
    pub fn forget_before(&mut self, time: f64) {
        while self.frames.get(1).is_some_and(|&(_, next)| next <= time) {
            self.frames.pop_front();
            self.first += 1.0;
        }
    }

    /// The number of the oldest frame.
    pub fn first(&self) -> f64 {
        self.first
    }

    /// The place at this time. It never lies beyond the last frame, so nothing overshoots.
    pub fn locate(&self, time: f64) -> f64 {
        let next = self.frames.partition_point(|&(_, end)| end <= time).max(1);
        let moving = self.frames.get(next).filter(|&&(start, _)| start < time);
        self.first + (next - 1) as f64 + moving.map_or(0.0, |(start, end)| (time - start) / (end - start))
    }

    /// The place that a player claims to have drawn, held to the last `window` milliseconds.
    pub fn rewind(&self, claim: f64, now: f64, window: f64) -> f64 {
        self.locate(claim.max(now - window))
    }

    fn newest(&self) -> Option<f64> {
        self.frames.back().map(|&(_, time)| time)
    }
}

/// Plays a [`Timeline`] as its frames arrive, late enough that the next is nearly always there.
#[derive(Clone, Debug)]
pub struct Playback {
    timeline: Timeline,
    playhead: Playhead,
    drawn: f64,
}

impl Playback {
    /// Starts from the state that the page has, which may be old, and so says nothing of the network.
    pub fn new(time: f64) -> Self {
        let mut timeline = Timeline::default();
        timeline.push(time, 0.0);
        Self { timeline, playhead: Playhead::default(), drawn: time }
    }

    /// As [`Timeline::push`], for a frame that arrived `now`.
    pub fn push(&mut self, time: f64, span: f64, now: f64) -> f64 {
        if self.timeline.newest() < Some(time) {
            if self.playhead.loses_track(time, now) {
                self.playhead = Playhead::default();
            }
            self.playhead.arrived(time, Some(span), now);
        }
        // In a hidden tab the playhead stands still, but it will never come back further behind than this.
        self.timeline.forget_before(time - InterpolatorOptions::default().max_delay - JUMP);
        self.timeline.push(time, span)
    }

    /// The time to draw `now`. It is never before the last one, nor after the newest frame.
    pub fn advance(&mut self, now: f64) -> f64 {
        let InterpolatorOptions { min_delay, max_delay, .. } = InterpolatorOptions::default();
        self.playhead.advance(now, self.playhead.needed_delay().clamp(min_delay, max_delay));
        let [oldest, newest] =
            [self.timeline.frames.front(), self.timeline.frames.back()].map(|it| it.map_or(0.0, |it| it.1));
        self.drawn = self.playhead.time().unwrap_or(oldest).max(oldest).max(self.drawn).min(newest);
        self.timeline.forget_before(self.drawn);
        self.drawn
    }

    /// The frames that are kept.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }
}
