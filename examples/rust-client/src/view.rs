//! The canvas and the status line.

use std::f64::consts::TAU;

use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, Element, HtmlCanvasElement, Window};

use crate::movement::{ARENA_RADIUS, BALL_RADIUS};
use crate::world::World;

/// Canvas pixels around the arena, for the names of balls at its rim.
const MARGIN: f64 = 60.0;

pub(crate) struct View {
    context: CanvasRenderingContext2d,
    size: f64,
    status: Element,
}

impl View {
    pub(crate) fn new(window: &Window) -> Result<Self, JsValue> {
        let document = window.document().ok_or("the window has no document")?;
        let find = |id| document.get_element_by_id(id).ok_or_else(|| format!("the page has no #{id}"));
        let canvas: HtmlCanvasElement = find("arena")?.dyn_into()?;
        let context: CanvasRenderingContext2d = canvas.get_context("2d")?.ok_or("no 2D canvas")?.dyn_into()?;
        context.set_font("26px system-ui, sans-serif");
        context.set_text_align("center");
        Ok(Self { context, size: canvas.width().into(), status: find("status")? })
    }

    pub(crate) fn draw(&self, world: &World) -> Result<(), JsValue> {
        let status = Some(status_of(world));
        if self.status.text_content() != status {
            self.status.set_text_content(status.as_deref());
        }
        self.context.clear_rect(0.0, 0.0, self.size, self.size);
        let centre = self.size / 2.0;
        self.disc(centre, centre, centre - MARGIN, "#1c2340")?;

        let scale = (centre - MARGIN) / ARENA_RADIUS;
        for [x, y] in world.gems.values() {
            self.disc(centre + x * scale, centre + y * scale, 10.0, "#ffd98a")?;
        }
        for (id, ball) in &world.balls {
            let ([x, y], radius) = (ball.shown.map(|part| centre + part * scale), BALL_RADIUS * scale);
            if world.own_id == Some(*id) {
                self.disc(x, y, radius + 5.0, "white")?;
            }
            let (opacity, note) = if ball.is_away { (0.25, " (away)") } else { (1.0, "") };
            self.disc(x, y, radius, &format!("hsl({} 90% 62% / {opacity})", ball.hue))?;
            self.context.set_fill_style_str("white");
            self.context.fill_text(&format!("{}{note} · {}", ball.name, ball.score), x, y - radius - 14.0)?;
        }
        Ok(())
    }

    fn disc(&self, x: f64, y: f64, radius: f64, colour: &str) -> Result<(), JsValue> {
        self.context.begin_path();
        self.context.arc(x, y, radius, 0.0, TAU)?;
        self.context.set_fill_style_str(colour);
        self.context.fill();
        Ok(())
    }
}

fn status_of(world: &World) -> String {
    match (&world.problem, world.own_id) {
        (Some(problem), _) => format!("Not playing: {problem}"),
        (None, None) => "Connecting…".to_owned(),
        (None, Some(_)) => format!("{} in the arena. {}", world.balls.len(), news_of(world)),
    }
}

fn news_of(world: &World) -> String {
    match world.winners.as_deref() {
        None => "Collect gems with the arrow keys or WASD.".to_owned(),
        Some([]) => "Nobody scored in the last round.".to_owned(),
        Some([winner]) => format!("{winner} won the last round."),
        Some(winners) => format!("{} tied the last round.", winners.join(" and ")),
    }
}
