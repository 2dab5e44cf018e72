//! Random frames give the pixels and errors of a CPU model, with optimisations on and off.
//!
//! `UPRIGHT_RANDOM_FRAMES` and `UPRIGHT_RANDOM_SEED` set how many frames run, and the first seed.
//! Each seed makes its own textures and targets, so one that fails can be run alone.

mod generate;
mod model;
mod script;
mod world;

use crate::kit::*;
use generate::Generator;
use script::{Picture, Script};
use std::rc::Rc;
use world::{Pipelines, World};

cases![frames_match_the_model_with_and_without_optimisations];

const FRAMES_PER_SEED: u32 = 10;

/// What the frames came to, to show that they reached the optimisations.
#[derive(Debug, Default)]
struct Tally {
    pictures: usize,
    failed_frames: u32,
    /// Those that gave false, and those that gave true.
    queries: [u32; 2],
    merged_passes: u32,
    dropped_passes: u32,
    spared_mipmap_chains: i64,
}

async fn frames_match_the_model_with_and_without_optimisations(cx: &mut Context) -> Outcome {
    let setting =
        |name, default| std::env::var(name).map_or(Ok(default), |text| text.trim().parse());
    let frames: u64 = setting("UPRIGHT_RANDOM_FRAMES", 300)?;
    let first = setting("UPRIGHT_RANDOM_SEED", 0)?;
    let (pipelines, mut tally) = (Rc::new(Pipelines::new(cx)?), Tally::default());
    for count in 1..=frames.div_ceil(FRAMES_PER_SEED.into()) {
        let seed = first.wrapping_add(count - 1);
        let scripts = Generator::scripts(cx.caps(), seed, FRAMES_PER_SEED);
        let mut worlds = [World::new(&pipelines), World::new(&pipelines)];
        for (index, script) in scripts.iter().enumerate() {
            let checked = check(cx, &mut worlds, script, &mut tally).await;
            checked.map_err(|stop| {
                stop.during(format!("{}seed {seed}", listing(&scripts[..=index])))
            })?;
        }
        if count % 100 == 0 {
            println!("{} frames: {tally:?}", count * u64::from(FRAMES_PER_SEED));
        }
    }
    let Tally { failed_frames, merged_passes, dropped_passes, queries, .. } = tally;
    let least =
        failed_frames.min(merged_passes).min(dropped_passes).min(queries[0]).min(queries[1]);
    assert!(frames < 300 || (least > 0 && tally.spared_mipmap_chains > 0), "{tally:?}");
    Ok(())
}

async fn check(
    cx: &mut Context,
    worlds: &mut [World; 2],
    script: &Script,
    tally: &mut Tally,
) -> Outcome {
    let mut outcomes = Vec::new();
    for (world, optimize) in worlds.iter_mut().zip([false, true]) {
        cx.diagnostics().set_optimize(optimize);
        let outcome =
            world.play(cx, script, optimize && script.actions.len().is_multiple_of(3)).await?;
        let messages = cx.diagnostics().take_messages();
        let agrees = match (&outcome, &script.expected) {
            _ if !messages.is_empty() => Err(Stop::fail(messages.join("\n"))),
            (Ok(got), Ok(expected)) if got.len() == expected.len() => {
                (0..).zip(got).zip(expected).try_for_each(|((index, got), expected)| {
                    compare_with(got, expected).map_err(|stop| stop.during(format!("read {index}")))
                })
            }
            (Err(error), Err(kind)) if error.kind() == *kind => Ok(()),
            (got, expected) => Err(Stop::fail(format!(
                "got {got:?}, expected {:?}",
                expected.as_ref().map(Vec::len)
            ))),
        };
        agrees.map_err(|stop| stop.during(format!("optimize {optimize}")))?;
        if outcome.is_ok() && script.manner == script::Manner::Submitted {
            let counters = cx.counters();
            tally.merged_passes += counters.passes - counters.physical_passes;
            tally.dropped_passes += counters.dropped_passes;
            tally.spared_mipmap_chains +=
                i64::from(counters.mipmap_chains) * if optimize { -1 } else { 1 };
        }
        outcomes.push(
            outcome.map(|read| {
                Vec::from_iter(read.into_iter().map(|p| (p.row_order(), p.into_bytes())))
            }),
        );
    }
    if outcomes[0] != outcomes[1] {
        return Err(Stop::fail(format!(
            "optimisations change {:?} to {:?}",
            outcomes[0], outcomes[1]
        )));
    }
    tally.pictures += script.expected.as_ref().map_or(0, Vec::len);
    script.answers.iter().for_each(|answer| tally.queries[usize::from(*answer)] += 1);
    tally.failed_frames += u32::from(script.expected.is_err());
    Ok(())
}

fn compare_with(got: &Pixels, Picture { texels, roundings }: &Picture) -> Outcome {
    if got.format() == Format::Rgba8 {
        let bytes = texels.iter().map(|texel| texel.map(|channel| (channel * 255.0).round() as u8));
        return got.expect_near(&bytes.collect::<Vec<_>>(), (*roundings).into());
    }
    let reds: Vec<_> = texels.iter().map(|texel| texel[0]).collect();
    let inherited = if got.format().is_depth() { 0 } else { *roundings };
    got.expect_near(&reds, 1e-6 + f64::from(inherited) / 255.0)
}

fn listing(scripts: &[Script]) -> String {
    let list = |script: &Script| {
        let actions: String =
            script.actions.iter().map(|action| format!("  {action:?}\n")).collect();
        format!("{:?}, error {:?}\n{actions}", script.manner, script.expected.as_ref().err())
    };
    scripts.iter().map(list).collect()
}
