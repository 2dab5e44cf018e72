//! Attachments that never leave the tile, on a device with lazily allocated memory.

use crate::kit::*;
use ash::vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store, ImageUsageFlags as Usage};
use upright::{Capability, Compare, Depth, Device, RenderPass, RenderTarget, Result};
use upright_vulkan_shim::{Attachment, Disguise, Pass};

fn tiler() -> Result<Device> {
    open(Disguise { lazy_memory: true, ..Disguise::default() })
}

/// Draws near red on the left half of a 4x1 target, and far green behind three quarters of it.
fn draw_overlap(device: &mut Device, pass: &RenderPass) -> Result<Pass> {
    let painter = painter().depth(Depth::write(Compare::Less)).build(device)?;
    let mut passes = passes_of(|| {
        let mut frame = device.frame();
        frame.run(pass, |draw| {
            paint(draw, &painter, [0.0, 0.0, 0.5, 1.0], RED, 0.25);
            paint(draw, &painter, [0.0, 0.0, 0.75, 1.0], GREEN, 0.5);
        });
        frame.submit()
    })?;
    assert_eq!(passes.len(), 1);
    Ok(passes.remove(0))
}

#[track_caller]
fn assert_transient(attachment: &Attachment, role: Usage, lazy: bool) {
    assert_eq!(attachment.image.usage, role | Usage::TRANSIENT_ATTACHMENT);
    assert_eq!(attachment.image.lazy, lazy);
    assert_eq!(attachment.load, Load::CLEAR);
    assert_eq!([attachment.store, attachment.stencil_store], [Store::DONT_CARE; 2]);
}

#[track_caller]
fn assert_stored(attachment: &Attachment) {
    assert!(!attachment.image.usage.contains(Usage::TRANSIENT_ATTACHMENT));
    assert!(!attachment.image.lazy);
    assert_eq!(attachment.store, Store::STORE);
}

#[test]
fn transient_samples_get_lazy_memory_where_it_exists_and_are_never_stored() -> Result<()> {
    for lazy in [true, false] {
        let mut device = open(Disguise { lazy_memory: lazy, ..Disguise::default() })?;
        let target = RenderTarget::sized(4, 1).samples(4).stencil(true);
        let target = target.transient_color(true).transient_depth(true).build(&device)?;
        let lazy = lazy || device.caps().has(Capability::Memoryless);
        assert_eq!([target.transient_color(), target.transient_depth()], [lazy; 2]);
        assert_eq!(target.byte_length() == 4 * 4, lazy);

        let pass = draw_overlap(&mut device, &clearing(&target)?)?;
        let [samples, resolved, depth] = pass.attachments[..] else { panic!("{pass:?}") };
        assert_transient(&samples, Usage::COLOR_ATTACHMENT, lazy);
        assert_transient(&depth, Usage::DEPTH_STENCIL_ATTACHMENT, lazy);
        assert_stored(&resolved);
        assert_eq!([samples, resolved, depth].map(|it| it.image.samples), [4, 1, 4]);
        assert_eq!(texels(&mut device, &target)?, [RED, RED, GREEN, BLACK]);
        close(device);
    }
    Ok(())
}

#[test]
fn attachments_that_no_pass_stores_are_memoryless_unasked() -> Result<()> {
    let mut device = tiler()?;
    assert!(device.caps().has(Capability::Memoryless));
    let target = RenderTarget::sized(4, 1).samples(4).build(&device)?;
    let pass = draw_overlap(&mut device, &clearing(&target)?)?;
    assert_transient(&pass.attachments[0], Usage::COLOR_ATTACHMENT, true);
    assert_transient(&pass.attachments[2], Usage::DEPTH_STENCIL_ATTACHMENT, true);
    assert_eq!(texels(&mut device, &target)?, [RED, RED, GREEN, BLACK]);
    // The saving shows in the memory report alone.
    assert_eq!(target.byte_length(), 4 * (4 + 4 * 4 + 4 * 4));
    close(device);
    Ok(())
}

#[test]
fn memoryless_depth_moves_to_ordinary_memory_when_a_pass_keeps_it() -> Result<()> {
    let mut device = tiler()?;
    let target = RenderTarget::sized(4, 1).build(&device)?;
    let mut pass = clearing(&target)?;
    let first = draw_overlap(&mut device, &pass)?;
    assert_transient(&first.attachments[1], Usage::DEPTH_STENCIL_ATTACHMENT, true);

    pass.set_store_depth(true);
    assert_stored(&draw_overlap(&mut device, &pass)?.attachments[1]);

    let painter = painter().depth(Depth::test(Compare::Less)).build(&device)?;
    let later = passes_of(|| {
        RenderPass::new(&target)
            .render(&mut device, |draw| paint(draw, &painter, [0.0, 0.0, 1.0, 1.0], BLUE, 0.4))
    })?;
    assert_eq!(later[0].attachments[1].load, Load::LOAD);
    assert_eq!(texels(&mut device, &target)?, [RED, RED, BLUE, BLUE]);
    close(device);
    Ok(())
}
