//! The process that holds one contender's device, and answers each line of words with JSON.

use crate::Result;
use crate::libraries::{Contender, Player};
use crate::scene::{Op, Scene};
use crate::workloads::WORKLOADS;
use serde_json::{Value, json};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

/// Frames that are not timed: so many, or as many as start within so long.
const WARM_UP_FRAMES: usize = 6;
const WARM_UP: Duration = Duration::from_millis(60);
/// A turn that has timed so many frames of a cell goes on to the next.
const ENOUGH_FRAMES: usize = 50;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

fn counted(memory: *mut u8) -> *mut u8 {
    ALLOCATIONS.set(ALLOCATIONS.get() + 1);
    memory
}

// SAFETY: every call is the system allocator's, and the count neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        counted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        counted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        counted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Microseconds to the return of submit and to completion, and heap allocations to the first.
pub type Sample = [f64; 3];

struct Stopwatch(Instant, u64);

impl Stopwatch {
    fn start() -> Self {
        Self(Instant::now(), ALLOCATIONS.get())
    }

    fn micros(&self) -> f64 {
        self.0.elapsed().as_nanos() as f64 / 1e3
    }

    fn frame(&self, player: &mut dyn Player, ops: &[Op]) -> Result<Sample> {
        player.submit(ops)?;
        let (cpu, allocations) = (self.micros(), ALLOCATIONS.get() - self.1);
        player.finish()?;
        Ok([cpu, self.micros(), allocations as f64])
    }
}

fn picture(player: &mut dyn Player, output: usize) -> Result<Vec<u8>> {
    player.submit(&[Op::Read(output)])?;
    Ok(player.finish()?.ok_or("the readback gave nothing")?)
}

/// A hash of both frames' pictures, which must show something.
fn checksum(player: &mut dyn Player, scene: &Scene) -> Result<String> {
    let mut pictures = Vec::new();
    if let Some(output) = scene.output {
        for ops in &scene.frames {
            Stopwatch::start().frame(player, ops)?;
            pictures.push(picture(player, output)?);
        }
        let blank = |bytes: &Vec<u8>| bytes.chunks(4).all(|pixel| pixel == &bytes[..4]);
        if pictures[0] == pictures[1] || pictures.iter().any(blank) {
            return Err("a picture is blank, or the same in both frames".into());
        }
    }
    let mut hasher = DefaultHasher::new();
    pictures.hash(&mut hasher);
    Ok(format!("{:016x}", hasher.finish()))
}

/// What a worker is asked, as words on a line.
enum Request {
    /// `load WORKLOAD SIZE`: loads a scene, and times all that comes before its first pixel.
    Load(Box<Scene>),
    /// `run FRAMES MILLISECONDS`: times at least so many frames, and more for up to so long.
    Run(usize, Duration),
    /// `check`: the checksum and the memory.
    Check,
}

fn next_request() -> Result<Option<Request>> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    Ok(Some(match line.split_whitespace().collect::<Vec<_>>()[..] {
        [] => return Ok(None),
        ["load", name, size] => {
            let workload = WORKLOADS.iter().find(|w| w.name == name).ok_or("no such workload")?;
            Request::Load(Box::new((workload.build)(size.parse()?)))
        }
        ["run", frames, ms] => Request::Run(frames.parse()?, Duration::from_millis(ms.parse()?)),
        ["check"] => Request::Check,
        _ => return Err(format!("cannot read the request {line:?}").into()),
    }))
}

/// Answers requests until its input ends.
pub fn serve(contender: &Contender) -> Result<()> {
    let mut request = next_request()?;
    let since_start = Stopwatch::start();
    let mut library = (contender.open)()?;
    let device = library.device_name();
    while let Some(Request::Load(scene)) = request {
        let Some(mut player) = library.load(&scene)? else {
            println!("{}", Value::Null);
            request = next_request()?;
            continue;
        };
        let mut first = since_start.frame(&mut *player, &scene.frames[0])?;
        if let Some(output) = scene.output {
            picture(&mut *player, output)?;
            first[1] = since_start.micros();
        }
        println!("{}", json!({ "device": device, "samples": [first] }));

        let mut frames = scene.frames.iter().cycle().skip(1);
        loop {
            request = next_request()?;
            match request {
                Some(Request::Run(count, time)) => {
                    let mut play = |least: usize, most: usize, time: Duration| -> Result<_> {
                        let (began, mut samples) = (Instant::now(), Vec::new());
                        while samples.len() < least
                            || samples.len() < most && began.elapsed() < time
                        {
                            let ops = frames.next().ok_or("the frames take turns for ever")?;
                            samples.push(Stopwatch::start().frame(&mut *player, ops)?);
                        }
                        Ok(samples)
                    };
                    play(1, WARM_UP_FRAMES, WARM_UP)?;
                    println!("{}", json!({ "samples": play(count, ENOUGH_FRAMES, time)? }));
                }
                Some(Request::Check) => {
                    let gpu_bytes = player.gpu_bytes();
                    let checksum = checksum(&mut *player, &scene)?;
                    println!("{}", json!({ "checksum": checksum, "gpu_bytes": gpu_bytes }));
                }
                Some(Request::Load(_)) | None => break,
            }
        }
    }
    Ok(())
}
