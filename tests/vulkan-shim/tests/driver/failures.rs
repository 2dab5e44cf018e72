//! Running out of memory and losing the device, at every call where that can happen.

use crate::kit::*;
use crate::scene::Scene;
use std::collections::BTreeSet;
use upright::{
    Color, Device, DrawList, ErrorKind, Rect, RenderPass, RenderTarget, Result, Texture,
};
use upright_vulkan_shim::{self as shim, Disguise, Fault, Site};

/// What a program has made so far. It carries on from there after a failure.
#[derive(Default)]
struct Program {
    device: Option<Device>,
    scene: Option<Scene>,
}

impl Program {
    /// Whether it has no device, in which case it must hold nothing at all.
    fn failed_to_open(&self) -> bool {
        assert!(self.device.is_some() || shim::with(|shim| shim.alive.is_empty()), "leaked");
        self.device.is_none()
    }

    fn run(&mut self, entry: &ash::Entry) -> Result<()> {
        let device = match &mut self.device {
            Some(device) => device,
            none => none.insert(open_with(builder(), entry.clone())?),
        };
        let scene = match &mut self.scene {
            Some(scene) => scene,
            none => none.insert(Scene::new(device)?),
        };
        // The second frame encodes the list, and by the fourth a submit waits for the first.
        let pending = [scene.submit(device)?, scene.submit(device)?, scene.submit(device)?];
        scene.check(device)?;
        pending.into_iter().try_for_each(|picture| picture.wait().map(drop))?;
        device.wait_idle()
    }
}

/// Fails each call of a kind in turn, and returns the names of those that failed.
pub fn fail_each(
    site: Site,
    mut attempt: impl FnMut(&ash::Entry) -> Result<()>,
) -> Result<BTreeSet<&'static str>> {
    let mut failed = BTreeSet::new();
    for after in 0.. {
        let entry = shim::entry(Disguise::default());
        shim::with(|shim| shim.fault = Some(Fault { site, after }));
        attempt(&entry)?;
        let Some(name) = shim::with(|shim| shim.failed) else { break };
        failed.insert(name);
    }
    Ok(failed)
}

/// Calls off the fault if it has not happened, and says which call it hit if it has.
pub fn disarm() -> Option<&'static str> {
    shim::with(|shim| {
        shim.fault = None;
        shim.failed
    })
}

#[test]
fn each_failed_allocation_is_an_error_after_which_the_device_still_draws() -> Result<()> {
    let attempt = |entry: &ash::Entry| {
        let mut program = Program::default();
        match (program.run(entry), disarm()) {
            (Err(error), call) => {
                assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{call:?}: {error}")
            }
            // The allocator may find memory elsewhere, and upright tries again after freeing its pools.
            (Ok(()), call) => assert_ne!(call, Some("QueueSubmit")),
        }
        if program.failed_to_open() {
            return Ok(());
        }
        program.run(entry)?;
        close(program.device.expect("an open device"));
        Ok(())
    };
    assert_eq!(fail_each(Site::Pipeline, attempt)?, ["Pipeline"].into());
    let failed = fail_each(Site::Allocation, attempt)?;
    let expected = [
        "Buffer",
        "CommandBuffer",
        "DescriptorPool",
        "DescriptorSet",
        "Device",
        "Framebuffer",
        "Image",
        "ImageView",
        "Memory",
        "QueryPool",
        "QueueSubmit",
        "RenderPass",
        "Sampler",
        "ShaderModule",
    ];
    assert!(failed.is_superset(&expected.into()), "{failed:?}");
    Ok(())
}

#[test]
fn a_pipeline_that_fails_to_compile_fails_the_frame_of_its_draw_and_no_other() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let target = RenderTarget::sized(1, 1).build(&device)?;
    let (mut pass, whole) = (clearing(&target)?, [0.0, 0.0, 1.0, 1.0]);
    pass.set_name("first");
    let sound = painter().build(&device)?;
    sound.prepare(&device, &target)?;
    for (name, bias, is_submitted) in [("submitted", 1.0, true), ("dropped", 2.0, false)] {
        let failing = painter().name(name).depth_bias(bias, 0.0).build(&device)?;
        shim::with(|shim| shim.fault = Some(Fault { site: Site::Pipeline, after: 0 }));
        let mut frame = device.frame();
        frame.run(&pass, |draw| {
            paint(draw, &sound, whole, RED, 0.0);
            paint(draw, &failing, whole, RED, 0.0);
        });
        // Asking meanwhile must not take from the frame what its commands name.
        assert!(failing.prepare(&frame, &target).is_err());
        let list = DrawList::record(|draw| paint(draw, &sound, whole, RED, 0.0));
        frame.run(&clearing(&target)?, |draw| draw.list(&list));
        assert!(frame.plan().is_err());
        if is_submitted {
            let error = frame.submit().expect_err("its pipeline has failed");
            let text = error.to_string();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory);
            assert!(text.starts_with("pass \"first\": draw 1 at") && text.contains(name), "{text}");
        } else {
            drop(frame);
        }
        for (pipeline, color) in [(&sound, GREEN), (&failing, BLUE)] {
            pass.render(&mut device, |draw| paint(draw, pipeline, whole, color, 0.0))?;
            assert_eq!(texels(&mut device, &target)?, [color]);
        }
    }
    drop((sound, pass, target));
    close(device);
    Ok(())
}

#[test]
fn a_device_whose_memory_was_full_draws_again_once_all_is_dropped() -> Result<()> {
    let mut device = open(Disguise { memory_bytes: Some(150 << 20), ..Disguise::default() })?;
    let mut textures = Vec::new();
    for side in [2048, 256, 64] {
        let error = loop {
            match Texture::sized(side, side).build(&device) {
                Ok(texture) => textures.push(texture),
                Err(error) => break error.kind(),
            }
        };
        assert_eq!(error, ErrorKind::OutOfMemory);
    }
    let written = textures[0].rect(Rect::new(0, 0, 1, 1)).write(&device, &RED);
    let written = written.and_then(|()| device.frame().submit());
    assert_eq!(written.map_err(|error| error.kind()), Err(ErrorKind::OutOfMemory));
    drop(textures);
    Scene::new(&device)?.check(&mut device)?;
    close(device);
    Ok(())
}

#[test]
fn a_loss_at_each_submit_and_wait_is_an_error_that_stays() -> Result<()> {
    let failed = fail_each(Site::Queue, |entry| {
        let mut program = Program::default();
        let first = program.run(entry).map_err(|error| error.kind());
        let expected = disarm().map_or(Ok(()), |_| Err(ErrorKind::DeviceLost));
        assert_eq!(first, expected);
        if program.failed_to_open() {
            return Ok(());
        }
        assert_eq!(program.run(entry).map_err(|error| error.kind()), expected);
        let device = program.device.expect("an open device");
        assert_eq!(device.is_lost(), expected.is_err());
        close(device);
        Ok(())
    })?;
    assert!(failed.is_superset(&["GetFenceStatus", "QueueSubmit"].into()), "{failed:?}");
    Ok(())
}

#[test]
fn after_a_loss_a_new_device_draws_and_refuses_the_old_handles() -> Result<()> {
    let entry = shim::entry(Disguise::default());
    let fill = |device: &mut Device, target: &RenderTarget, color| {
        let mut pass = RenderPass::new(target);
        pass.set_clear_color(color)?;
        let mut frame = device.frame();
        frame.run(&pass, |_| {});
        let picture = frame.read(target);
        let submitted = frame.submit();
        Ok::<_, upright::Error>((submitted.map_err(|error| error.kind()), picture))
    };
    let mut device = open_with(builder(), entry.clone())?;
    let old = RenderTarget::sized(4, 4).build(&device)?;
    // The submit gets through, so the loss finds its readback under way.
    shim::with(|shim| shim.fault = Some(Fault { site: Site::Queue, after: 1 }));
    let (_, picture) = fill(&mut device, &old, Color::RED)?;
    assert_eq!(picture.wait().err().map(|error| error.kind()), Some(ErrorKind::DeviceLost));
    assert_eq!(fill(&mut device, &old, Color::RED)?.0, Err(ErrorKind::DeviceLost));
    close(device);

    let mut device = open_with(builder(), entry)?;
    assert_eq!(fill(&mut device, &old, Color::RED)?.0, Err(ErrorKind::WrongDevice));
    drop(old);
    let new = RenderTarget::sized(4, 4).build(&device)?;
    assert_eq!(fill(&mut device, &new, Color::GREEN)?.1.wait()?.to_vec::<Texel>(), [GREEN; 16]);
    close(device);
    Ok(())
}
