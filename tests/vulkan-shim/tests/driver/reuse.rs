//! Driver objects are kept while they serve, and no longer.

use crate::kit::*;
use crate::scene::Scene;
use upright::{Buffer, BufferUsage, Device, RenderTarget, Result, limits};
use upright_vulkan_shim::{self as shim, Disguise};

fn draw(device: &mut Device, target: &RenderTarget) -> Result<()> {
    let mut frame = device.frame();
    frame.run(&clearing(target)?, |_| {});
    frame.submit()
}

/// Draws until whatever is kept for a while has been let go.
fn settle(device: &mut Device, target: &RenderTarget) -> Result<()> {
    (0..limits::POOL_FRAMES + 64).try_for_each(|_| draw(device, target))?;
    device.wait_idle()
}

#[test]
fn a_thousand_resizes_leave_as_many_objects_as_there_were() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let target = RenderTarget::sized(256, 256).samples(4).build(&device)?;
    let count = |device: &Device| {
        let mut alive = shim::with(|shim| shim.alive.clone());
        // The allocator keeps an empty block of each kind.
        alive.remove("Memory");
        (alive, device.memory_report().driver.allocated_bytes)
    };
    settle(&mut device, &target)?;
    let start = count(&device);
    let mut most_images = 0;
    for index in 0..1000 {
        target.resize(&device, 8 + index % 40, 8 + index / 40)?;
        draw(&mut device, &target)?;
        most_images = most_images.max(shim::with(|shim| shim.alive["Image"]));
    }
    target.resize(&device, 256, 256)?;
    settle(&mut device, &target)?;
    assert_eq!(count(&device), start);
    let frames_held = 4 + limits::POOL_FRAMES as usize;
    assert!(most_images <= start.0["Image"] + 3 * frames_held, "{most_images} images at once");
    close(device);
    Ok(())
}

#[test]
fn a_steady_frame_makes_no_driver_object() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let scene = Scene::new(&device)?;
    (0..8).try_for_each(|_| scene.check(&mut device))?;
    let created = shim::with(|shim| shim.created);
    (0..100).try_for_each(|_| scene.check(&mut device))?;
    assert_eq!(shim::with(|shim| shim.created), created);
    close(device);
    Ok(())
}

#[test]
fn small_buffers_share_memory_and_each_keeps_its_own_range() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let make = |device: &Device, index: u32| {
        Buffer::vertices(&vec![index; 16 + index as usize % 8 * 4]).build(device)
    };
    let mut buffers = (0..2000).map(|index| make(&device, index)).collect::<Result<Vec<_>>>()?;
    let sizes = shim::with(|shim| shim.buffer_sizes.clone());
    assert_eq!(sizes.iter().filter(|&&size| size == 64 + 7 * 16).count(), 2000 / 8);
    device.trim()?;
    let reserved = device.memory_report().driver.reserved_bytes;
    assert!(reserved <= Some(8 << 20), "{reserved:?}");

    // Those that fill the gaps of the odd ones must leave the even ones as they were.
    for index in (1..2000).step_by(2) {
        buffers[index] = make(&device, 5000 + index as u32)?;
        if index % 500 == 1 {
            device.trim()?;
        }
    }
    let mut frame = device.frame();
    let reads: Vec<_> = buffers.iter().map(|buffer| frame.read_buffer(buffer)).collect();
    frame.submit()?;
    for (index, read) in (0u32..).zip(reads) {
        let word = (index + index % 2 * 5000).to_ne_bytes();
        assert_eq!(read.wait()?, word.repeat(16 + index as usize % 8 * 4));
    }
    close(device);
    Ok(())
}

#[test]
fn the_last_block_of_memory_goes_back_to_the_driver_too() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let small = RenderTarget::sized(1, 1).build(&device)?;
    let reserved = |device: &Device| device.memory_report().driver.reserved_bytes;
    settle(&mut device, &small)?;
    let before = reserved(&device);
    let large = RenderTarget::sized(1024, 1024).build(&device)?;
    draw(&mut device, &large)?;
    assert!(reserved(&device) > before);
    drop(large);
    settle(&mut device, &small)?;
    assert_eq!(reserved(&device), before);
    close(device);
    Ok(())
}

#[test]
fn the_staging_of_a_large_upload_is_given_back() -> Result<()> {
    const BYTES: u32 = 80 << 20;
    let mut device = open(Disguise::default())?;
    let target = RenderTarget::sized(1, 1).build(&device)?;
    let buffer = Buffer::zeroed(BufferUsage::VERTEX, BYTES).build(&device)?;
    let reserved = |device: &Device| device.memory_report().driver.reserved_bytes.unwrap_or(0);
    settle(&mut device, &target)?;
    let before = reserved(&device);
    buffer.write(&device, 0, &vec![7u8; BYTES as usize])?;
    assert!(reserved(&device) >= before + u64::from(BYTES));
    settle(&mut device, &target)?;
    assert_eq!(reserved(&device), before);

    buffer.write(&device, 0, &vec![9u8; BYTES as usize])?;
    drop(buffer);
    device.trim()?;
    assert_eq!(
        reserved(&device),
        before - u64::from(BYTES),
        "trimming does not wait for it to age"
    );
    close(device);
    Ok(())
}
