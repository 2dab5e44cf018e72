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

#[test]
fn loader_threads_make_and_fill_resources_while_frames_run() -> Outcome {
    on_each_backend(|device| {
        let (target, sampler) =
            (RenderTarget::sized(1, 1).build(device)?, Sampler::nearest().build(device)?);
        let (sender, loaded) = std::sync::mpsc::sync_channel(2);
        let spawn = |thread: u8| {
            let (loader, sender) = (device.loader(), sender.clone());
            std::thread::spawn(move || {
                for number in 0..25 {
                    let ink = [thread, number, 200, 255];
                    let texture = Texture::sized(8, 8).mipmaps().build(&loader)?;
                    texture.write(&loader, &[ink; 64])?;
                    texture.generate_mipmaps(&loader)?;
                    let buffer = Buffer::vertices(&[ZERO; 2]).build(&loader)?;
                    buffer.write(&loader, 4, &ink)?;
                    drop(Texture::sized(1, 1).data(&[ink]).build(&loader)?);
                    let pipeline = Pipeline::quad(&shader(BLIT)?).build(&loader)?;
                    sender.send((ink, texture, buffer, pipeline))?;
                }
                Outcome::Ok(())
            })
        };
        let (threads, mut count) = ([0, 1, 2].map(spawn), 0);
        drop(sender);
        for (ink, texture, buffer, pipeline) in loaded {
            let mut frame = device.frame();
            frame.run(&RenderPass::new(&target), |draw| {
                draw.set(0, 0, texture.level(3));
                draw.set(0, 1, &sampler);
                draw.quad(&pipeline);
            });
            let (picture, bytes) = (frame.read(&target), frame.read_buffer(&buffer));
            frame.submit()?;
            picture.wait()?.expect(&[ink])?;
            assert_eq!(bytes.wait()?, [ZERO, ink].concat());
            count += 1;
        }
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())?;
        idle(device, 1)?;
        assert_eq!((count, device.texture_memory_bytes()), (75, target.byte_length()));
        Ok(())
    })
}

#[test]
fn a_device_is_dropped_while_its_loaders_work() -> Outcome {
    for backend in BACKENDS {
        let mut device = open(backend)?;
        let (loader, (sender, started)) = (device.loader(), std::sync::mpsc::channel());
        let thread = std::thread::spawn(move || {
            loop {
                let texture = Texture::sized(2, 2).data(&[RED; 4]).build(&loader)?;
                _ = sender.send(());
                texture.write(&loader, &[GREEN; 4])?;
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        started.recv()?;
        idle(&mut device, 3)?;
        drop(device);
        expect_error::<()>(thread.join().unwrap(), ErrorKind::DeviceLost, &[])?;
    }
    Ok(())
}
