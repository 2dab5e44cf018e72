//! The process that holds one contender's device, and answers each line of words with JSON.

use crate::contenders::Contender;
use crate::stopwatch::Stopwatch;
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use upright_bench::player::{self, FRAMES_IN_FLIGHT, Player, Result};
use upright_bench::scene::{self, Draws, Op, Scene};
use upright_bench::workloads::{STARTUP, WORKLOADS};

/// Frames that are not timed: so many, or as many as start within so long.
const WARM_UP_FRAMES: usize = 6;
const WARM_UP: Duration = Duration::from_millis(60);
/// How many frames upright is given to compile its batched pipelines in the background.
const SETTLING_FRAMES: usize = 30;
/// A turn that has timed so many frames of a cell goes on to the next.
const ENOUGH_FRAMES: usize = 50;
/// The GPU times no frame of more passes.
const TIMED_PASSES: usize = 256;

fn picture(player: &mut dyn Player, output: usize) -> Result<Vec<u8>> {
    player.submit(&[Op::Read(output)])?;
    Ok(player.finish()?.ok_or("the readback gave nothing")?)
}

fn checksum(player: &mut dyn Player, scene: &Scene) -> Result<String> {
    let (mut pictures, mut read) = (Vec::new(), Vec::new());
    if let Some(output) = scene.output {
        for ops in &scene.frames {
            player.submit(ops)?;
            read.extend(player.finish()?);
            pictures.push(picture(player, output)?);
        }
    }
    player::checksum(&pictures, &read)
}

/// Whether a frame is nothing but a few passes and their uploads, which every library times alike.
fn has_gpu_time(scene: &Scene) -> bool {
    let is_plain =
        |op: &Op| matches!(op, Op::Pass(_) | Op::WriteBuffer { .. } | Op::WriteTexels { .. });
    can_overlap(scene)
        && scene.frames[0].iter().all(is_plain)
        && scene.images.iter().all(|image| !image.mipmaps)
        && scene::passes(&scene.frames[0]).count() <= TIMED_PASSES
}

/// Whether a frame draws, and the next need not wait for what it reads back.
fn can_overlap(scene: &Scene) -> bool {
    let reads = scene.frames[0].iter().any(|op| matches!(op, Op::Read(_)));
    scene.output.is_some() && !reads && scene::queries(&scene.frames[0]) == 0
}

/// Whether a pass has enough draws that upright may batch them.
fn has_long_pass(scene: &Scene) -> bool {
    scene::passes(&scene.frames[0]).any(|pass| match &pass.draws {
        Draws::Sprites(all) => all.len() >= 16,
        Draws::Calls(all) => all.calls.len() >= 16,
        Draws::Recorded => true,
    })
}

/// A loaded scene, whose two frames take turns.
struct Session<'a> {
    player: Box<dyn Player + 'a>,
    scene: &'a Scene,
    played: usize,
}

/// At least so many frames, and more for up to so long.
#[derive(Clone, Copy)]
struct Span(usize, Duration);

impl Session<'_> {
    /// Plays frames, at most so many unless the span needs more, and keeps what each gives.
    fn repeat<T>(
        &mut self,
        Span(least, time): Span,
        most: usize,
        mut play: impl FnMut(&mut dyn Player, &[Op]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (began, mut results) = (Instant::now(), Vec::new());
        while results.len() < least || results.len() < most && began.elapsed() < time {
            results.push(play(&mut *self.player, &self.scene.frames[self.played % 2])?);
            self.played += 1;
        }
        Ok(results)
    }

    fn drained(&mut self, span: Span, most: usize) -> Result<Value> {
        Ok(json!(self.repeat(span, most, |player, ops| Stopwatch::start().frame(player, ops))?))
    }

    /// Plays for so long, and on to [`SETTLING_FRAMES`] unless that takes five times as long.
    fn settle(&mut self, time: Duration) -> Result<Value> {
        if has_long_pass(self.scene) {
            self.drained(Span(0, time), usize::MAX)?;
            self.drained(Span(0, 4 * time), SETTLING_FRAMES.saturating_sub(self.played))?;
        }
        Ok(Value::Null)
    }

    fn cpu(&mut self, span: Span) -> Result<Value> {
        self.drained(Span(1, WARM_UP), WARM_UP_FRAMES)?;
        self.drained(span, ENOUGH_FRAMES)
    }

    fn gpu(&mut self, span: Span) -> Result<Value> {
        let span = if has_gpu_time(self.scene) { span } else { Span(0, Duration::ZERO) };
        let times = self.repeat(span, ENOUGH_FRAMES, |player, ops| player.gpu_time(ops))?;
        Ok(times.into_iter().flatten().collect())
    }

    /// Frames a second, once as many are in flight as there can be.
    fn rate(&mut self, Span(least, time): Span) -> Result<Value> {
        if !can_overlap(self.scene) || !self.player.pace()? {
            return Ok(json!([]));
        }
        let overlap = |player: &mut dyn Player, ops: &[Op]| {
            player.submit(ops)?;
            player.pace()
        };
        self.repeat(Span(FRAMES_IN_FLIGHT + 1, time / 4), ENOUGH_FRAMES, overlap)?;
        let began = Instant::now();
        let frames = self.repeat(Span(least.max(2), time), 10 * ENOUGH_FRAMES, overlap)?.len();
        let rate = frames as f64 / began.elapsed().as_secs_f64();
        self.player.finish()?;
        Ok(json!([rate]))
    }

    /// Answers any request but `load`:
    ///
    /// - `settle MILLISECONDS` plays frames that are not timed.
    /// - `cpu`, `gpu` or `fps`, with `FRAMES MILLISECONDS`, gives that column's samples.
    /// - `check` gives the checksum and the memory.
    fn answer(&mut self, request: &[&str]) -> Result<Value> {
        let time = |milliseconds: &str| milliseconds.parse().map(Duration::from_millis);
        match *request {
            ["settle", ms] => self.settle(time(ms)?),
            ["cpu", frames, ms] => self.cpu(Span(frames.parse()?, time(ms)?)),
            ["gpu", frames, ms] => self.gpu(Span(frames.parse()?, time(ms)?)),
            ["fps", frames, ms] => self.rate(Span(frames.parse()?, time(ms)?)),
            ["check"] => {
                let gpu_bytes = self.player.gpu_bytes();
                let checksum = checksum(&mut *self.player, self.scene)?;
                Ok(json!({ "checksum": checksum, "gpu_bytes": gpu_bytes }))
            }
            _ => Err(format!("cannot read the request {request:?}").into()),
        }
    }
}

/// Empty at the end of the input.
fn next_line() -> Result<String> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    Ok(line)
}

/// Answers requests until its input ends. `load WORKLOAD SIZE` loads a scene, and times all that
/// comes before its first pixel.
pub fn serve(contender: &Contender) -> Result<()> {
    let (mut line, mut opened) = (next_line()?, None);
    while let ["load", name, size] = line.split_whitespace().collect::<Vec<_>>()[..] {
        let workload = WORKLOADS.iter().find(|w| w.name == name).ok_or("no such workload")?;
        let scene = &contender.arrange((workload.build)(size.parse()?));
        let before_opening = Stopwatch::start();
        let library = opened.take().map_or_else(contender.open, Ok)?;
        let (library, since_opening) = (opened.insert(library), Stopwatch::start());
        let stopwatch = if name == STARTUP { before_opening } else { since_opening };
        let device = library.device_name();
        let Some(mut player) = library.load(scene)? else {
            println!("{}", Value::Null);
            line = next_line()?;
            continue;
        };
        let mut first = stopwatch.frame(&mut *player, &scene.frames[0])?;
        if let Some(output) = scene.output {
            picture(&mut *player, output)?;
            first[1] = stopwatch.micros();
        }
        println!("{}", json!({ "device": device, "samples": [first] }));

        let mut session = Session { player, scene, played: 1 };
        loop {
            line = next_line()?;
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [] | ["load", ..] => break,
                ref request => println!("{}", session.answer(request)?),
            }
        }
    }
    Ok(())
}
