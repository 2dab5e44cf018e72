//! Several devices, and handles on other threads.

use crate::support::*;
use upright_conformance::kit::*;

#[test]
fn devices_take_turns_on_one_thread() -> Outcome {
    let mut devices = BACKENDS.repeat(2).into_iter().map(open).collect::<Result<Vec<_>>>()?;
    let colors = [RED, GREEN, BLUE, WHITE];
    let mut open_frames = Vec::new();
    for (device, color) in devices.iter_mut().zip(colors) {
        let (target, paint) =
            (RenderTarget::sized(2, 2).samples(4).build(device)?, Paint::new(device, [2, 2])?);
        let mut frame = device.frame();
        frame.run(&RenderPass::new(&target), |draw| paint.cover(draw, color, 0.5));
        open_frames.push((frame.read(&target), frame));
    }
    let submit = |(picture, frame): (Readback, Frame<'_>)| frame.submit().map(|()| picture);
    let pictures = open_frames.into_iter().map(submit).collect::<Result<Vec<_>>>()?;
    for (picture, color) in pictures.into_iter().zip(colors).rev() {
        picture.wait()?.expect_all(color)?;
    }
    devices.drain(..2);
    devices.iter_mut().try_for_each(expect_healthy)
}

#[test]
fn devices_work_on_many_threads_at_once() -> Outcome {
    let work = |backend| {
        move || {
            (0..2).try_for_each(|_| {
                let mut device = open(backend)?;
                (0..3).try_for_each(|_| expect_healthy(&mut device))
            })
        }
    };
    let threads: Vec<_> =
        BACKENDS.repeat(3).into_iter().map(|backend| std::thread::spawn(work(backend))).collect();
    threads.into_iter().try_for_each(|thread| thread.join().unwrap())
}

#[test]
fn lists_are_recorded_and_handles_dropped_on_other_threads() -> Outcome {
    for backend in BACKENDS {
        let mut device = open(backend)?;
        let (target, paint) =
            (RenderTarget::sized(4, 1).build(&device)?, Paint::new(&device, [4, 1])?);
        let lists = std::thread::scope(|scope| {
            let workers = [(0, RED), (1, GREEN), (2, BLUE), (3, WHITE)].map(|(x, color)| {
                let (paint, doomed) = (&paint, RenderTarget::sized(8, 8).build(&device).unwrap());
                scope.spawn(move || {
                    doomed.destroy();
                    DrawList::record(|draw| paint.fill(draw, [x, 0, 1, 1], color, 0.5))
                })
            });
            workers.map(|worker| worker.join().unwrap())
        });
        drop(paint);
        for _ in 0..3 {
            clearing(&target, BLACK)?
                .render(&mut device, |draw| lists.iter().for_each(|list| draw.list(list)))?;
            device.read(&target).wait()?.expect(&grid("RGBW"))?;
        }
        assert_eq!(device.live_render_target_count(), 1);
        expect_healthy(&mut device)?;
    }
    Ok(())
}
