//! What safe code can do that no manual would suggest.

use crate::support::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use upright_conformance::kit::*;

#[test]
fn a_forgotten_frame_is_a_dropped_one() -> Outcome {
    on_each_backend(|device| {
        let (target, uploaded) =
            (RenderTarget::sized(1, 1).build(device)?, Texture::sized(1, 1).build(device)?);
        let mut frame = device.frame();
        let local = frame.local(RenderTarget::sized(1, 1))?;
        frame.run(&clearing(&target, RED)?, |_| {});
        uploaded.write(&frame, &[GREEN])?;
        let lost = frame.read(&target);
        std::mem::forget(frame);
        device.wait_idle()?;
        device.read(&target).wait()?.expect_all(ZERO)?;
        device.read(&uploaded).wait()?.expect_all(GREEN)?;
        assert!(local.is_destroyed());
        expect_error(lost.wait(), ErrorKind::NotSubmitted, &[])
    })
}

#[test]
fn a_panic_in_a_pass_fails_only_its_frame() -> Outcome {
    on_each_backend(|device| {
        let (target, paint) =
            (RenderTarget::sized(1, 1).build(device)?, Paint::new(device, [1, 1])?);
        let pass = clearing(&target, RED)?;
        let panicking = |draw: &mut Draw<'_>| {
            paint.cover(draw, BLUE, 0.5);
            std::panic::resume_unwind(Box::new(()));
        };
        assert!(catch_unwind(AssertUnwindSafe(|| pass.render(device, panicking))).is_err());
        let mut frame = device.frame();
        assert!(catch_unwind(AssertUnwindSafe(|| frame.run(&pass, panicking))).is_err());
        frame.run(&pass, |_| {});
        expect_error(frame.submit(), ErrorKind::Invalid, &["panicked"])?;
        device.read(&target).wait()?.expect_all(ZERO)
    })
}

#[test]
fn a_readback_waited_for_too_early_is_an_error() -> Outcome {
    on_each_backend(|device| {
        let target = RenderTarget::sized(1, 1).build(device)?;
        let mut frame = device.frame();
        let (early, mut inside) = (frame.read(&target), Some(frame.read(&target)));
        expect_error(early.wait(), ErrorKind::NotSubmitted, &["submitted"])?;
        let mut waited = None;
        frame.run(&RenderPass::new(&target), |_| waited = inside.take().map(Readback::wait));
        frame.submit()?;
        expect_error(waited.unwrap(), ErrorKind::NotSubmitted, &["outside a pass"])
    })
}

#[test]
fn handles_and_readbacks_outlive_their_device() -> Outcome {
    on_each_backend(|survivor| {
        let mut device = open(survivor.caps().backend)?;
        let (target, paint) =
            (RenderTarget::sized(4, 4).samples(4).build(&device)?, Paint::new(&device, [4, 4])?);
        let (sampler, buffer) =
            (Sampler::linear().build(&device)?, Buffer::vertices(&[0u32; 4]).build(&device)?);
        let bindings = Bindings::group(0).set(0, &target).set(1, &sampler).build(&device)?;
        let list = DrawList::record(|draw| paint.quadrants(draw));
        RenderPass::new(&target).render(&mut device, |draw| draw.list(&list))?;
        let (picture, back_buffer) = (device.read(&target), device.back_buffer());
        drop(device);
        picture.wait()?.expect(&quadrants([4, 4]))?;

        let own = RenderTarget::sized(4, 4).build(survivor)?;
        let uses: [&dyn Fn(&mut Draw<'_>); 5] = [
            &|draw| draw.list(&list),
            &|draw| draw.bind(&bindings),
            &|draw| draw.set(0, 0, &sampler),
            &|draw| draw.set(0, 0, &target),
            &|draw| draw.vertex_buffer(0, &buffer),
        ];
        for record in uses {
            expect_error(
                RenderPass::new(&own).render(survivor, record),
                ErrorKind::WrongDevice,
                &["another device"],
            )?;
        }
        expect_error(back_buffer.resize(survivor, 2, 2), ErrorKind::WrongDevice, &[])?;
        expect_error(buffer.write(survivor, 0, &[1u8]), ErrorKind::WrongDevice, &[])?;
        target.destroy();
        Ok(())
    })
}

#[test]
fn any_name_stays_text() -> Outcome {
    const NAME: &str = "a \"b\"\n\0 %s {} 絵 صورة";
    on_each_backend(|device| {
        let target = RenderTarget::sized(1, 1).name(NAME).build(device)?;
        let long = NAME.repeat(1000);
        let _named = (
            Buffer::vertices(&[0u32]).name(&long).build(device)?,
            Texture::sized(1, 1).name(&long).build(device)?,
        );
        let paint = Paint::with(device, [1, 1], |pipeline| pipeline.name(NAME))?;
        let mut pass = RenderPass::new(&target);
        pass.set_name(&long);
        pass.render(device, |draw| paint.cover(draw, RED, 0.5))?;
        assert_eq!(target.name(), NAME);
        assert!(device.memory_report().entries.iter().any(|entry| entry.name == NAME));
        expect_error(target.resize(device, 0, 1), ErrorKind::Size, &[NAME])
    })
}
