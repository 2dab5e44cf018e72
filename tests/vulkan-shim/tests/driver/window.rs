//! Swapchains, on surfaces that misbehave on cue.

use crate::failures::{disarm, fail_each};
use crate::kit::*;
use ash::vk::{self, Result as Code};
use upright::{
    BackBufferOptions, ColorSpace, Device, ErrorKind, Pipeline, RenderTarget, Result, Texture,
};
use upright_vulkan_shim::{self as shim, Disguise, MockWindow, Screen, Shown, Site};

pub fn window() -> MockWindow {
    // SAFETY: every device in these tests is opened through the shim.
    unsafe { MockWindow::new() }
}

pub fn screen<T>(action: impl FnOnce(&mut Screen) -> T) -> T {
    shim::with(|shim| action(&mut shim.screen))
}

pub fn take_shown() -> Vec<Shown> {
    screen(|screen| std::mem::take(&mut screen.shown))
}

pub fn open_window(size: [u32; 2], set_up: impl FnOnce(&mut Screen)) -> Result<Device> {
    let entry = shim::entry(Disguise::default());
    screen(set_up);
    open_with(builder().window(window()).size(size[0], size[1]), entry)
}

/// Draws a black frame with its top left quarter red.
pub fn draw(device: &mut Device, target: &RenderTarget) -> Result<()> {
    let (painter, pass) = (painter().build(device)?, clearing(target)?);
    let mut frame = device.frame();
    frame.run(&pass, |draw| paint(draw, &painter, [0.0, 0.0, 0.5, 0.5], RED, 0.0));
    frame.submit()
}

/// Draws so many frames into the back buffer, and returns those that were shown.
pub fn run(device: &mut Device, frames: usize) -> Result<Vec<Shown>> {
    let target = device.back_buffer();
    (0..frames).try_for_each(|_| draw(device, &target))?;
    let shown = take_shown();
    for Shown { size: [width, height], texels, .. } in &shown {
        let corners = [0, width - 1, width * (height - 1)].map(|index| texels[index as usize]);
        assert_eq!(corners, [BLUE, BLACK, BLACK], "red, in the order BGRA");
    }
    Ok(shown)
}

fn sizes(shown: &[Shown]) -> Vec<[u32; 2]> {
    shown.iter().map(|shown| shown.size).collect()
}

#[test]
fn the_back_buffer_takes_the_only_size_that_the_surface_allows() -> Result<()> {
    let mut device = open_window([633, 581], |screen| screen.size = Some([613, 624]))?;
    assert_eq!(sizes(&run(&mut device, 1)?), [[613, 624]]);
    let attachments = shim::with(|shim| shim.passes[0].attachments.clone());
    assert_eq!(attachments.iter().map(|it| it.image.size).collect::<Vec<_>>(), [[613, 624]; 2]);

    // The window changes before the program hears of it.
    screen(|screen| {
        screen.size = Some([20, 10]);
        screen.acquire_results.push_back(Code::ERROR_OUT_OF_DATE_KHR);
    });
    assert_eq!(sizes(&run(&mut device, 2)?), [[20, 10]]);
    assert_eq!([device.back_buffer().width(), device.back_buffer().height()], [20, 10]);
    close(device);
    Ok(())
}

#[test]
fn each_swapchain_fault_costs_at_most_one_frame() -> Result<()> {
    let mut device = open_window([8, 6], |_| {})?;
    for (at_acquire, code, shown, rebuilds) in [
        (true, Code::ERROR_OUT_OF_DATE_KHR, 2, 1),
        (false, Code::ERROR_OUT_OF_DATE_KHR, 2, 1),
        (true, Code::SUBOPTIMAL_KHR, 3, 1),
        (false, Code::SUBOPTIMAL_KHR, 3, 1),
        (true, Code::TIMEOUT, 2, 0),
        (true, Code::ERROR_SURFACE_LOST_KHR, 2, 1),
        (false, Code::ERROR_SURFACE_LOST_KHR, 2, 1),
    ] {
        let made = screen(|screen| {
            let Screen { acquire_results, present_results, .. } = screen;
            if at_acquire { acquire_results } else { present_results }.push_back(code);
            screen.swapchains_made
        });
        let found = (run(&mut device, 3)?.len(), screen(|screen| screen.swapchains_made) - made);
        assert_eq!(found, (shown, rebuilds), "{code:?}, at acquire: {at_acquire}");
    }
    close(device);
    Ok(())
}

#[test]
fn a_dropped_frame_holds_no_image_and_repeated_images_keep_their_semaphores() -> Result<()> {
    let mut device =
        open_window([8, 6], |screen| screen.indices = [0, 0, 0, 1, 1, 1, 1, 0].into())?;
    let pass = clearing(&device.back_buffer())?;
    device.frame().run(&pass, |_| {});
    let indices: Vec<_> = run(&mut device, 8)?.iter().map(|shown| shown.index).collect();
    assert_eq!(indices, [0, 0, 0, 1, 1, 1, 1, 0]);
    close(device);
    Ok(())
}

#[test]
fn off_screen_work_runs_when_no_image_can_be_acquired() -> Result<()> {
    let refuse =
        |screen: &mut Screen| screen.acquire_results.push_back(Code::ERROR_OUT_OF_DATE_KHR);
    let mut device = open_window([2, 1], refuse)?;
    let (painter, pass) = (painter().build(&device)?, clearing(&device.back_buffer())?);
    let back_buffer = device.back_buffer();
    let mut frame = device.frame();
    frame.run(&pass, |draw| paint(draw, &painter, [0.0, 0.0, 0.5, 1.0], RED, 0.0));
    let picture = frame.read(&back_buffer);
    frame.submit()?;
    assert_eq!(picture.wait()?.to_vec::<Texel>(), [RED, BLACK]);
    assert!(take_shown().is_empty());
    close(device);
    Ok(())
}

#[test]
fn frames_are_skipped_while_the_window_has_no_area() -> Result<()> {
    let mut device = open_window([64, 64], |_| {})?;
    for (size, shown) in [([64, 64], 10), ([0, 0], 0), ([64, 0], 0), ([0, 64], 0), ([80, 48], 10)] {
        screen(|screen| screen.size = Some(size));
        device.back_buffer().resize(&device, size[0], size[1])?;
        assert_eq!(sizes(&run(&mut device, 10)?), vec![size; shown]);
    }
    // Minimised and restored, with no word from the program.
    screen(|screen| {
        screen.size = Some([0, 0]);
        screen.acquire_results.push_back(Code::ERROR_OUT_OF_DATE_KHR);
    });
    assert!(run(&mut device, 3)?.is_empty());
    screen(|screen| screen.size = Some([80, 48]));
    assert_eq!(sizes(&run(&mut device, 1)?), [[80, 48]]);
    close(device);
    Ok(())
}

#[test]
fn every_swapchain_format_shows_the_back_buffers_own_bytes() -> Result<()> {
    let shader = compile(
        "@group(0) @binding(0) var ramp: texture_2d<f32>;
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return textureLoad(ramp, vec2u(at.xy), 0);
        }",
    );
    let ramp: Vec<Texel> = (0..=255).map(|value| [value, 255 - value, value / 2, 255]).collect();
    for (format, bgra) in [
        (vk::Format::R8G8B8A8_UNORM, false),
        (vk::Format::R8G8B8A8_SRGB, false),
        (vk::Format::B8G8R8A8_UNORM, true),
        (vk::Format::B8G8R8A8_SRGB, true),
    ] {
        // These windows join a device that was opened without one.
        let mut device = open(Disguise::default())?;
        screen(|screen| screen.formats = vec![format]);
        let show = Pipeline::quad(&shader).build(&device)?;
        for color_space in [ColorSpace::Srgb, ColorSpace::Linear] {
            let options = BackBufferOptions { color_space, ..BackBufferOptions::default() };
            let target = device.add_window(window(), 16, 16, options)?;
            let source = Texture::sized(16, 16).format(target.format().expect("a colour buffer"));
            let source = source.data(&ramp).build(&device)?;
            let mut frame = device.frame();
            frame.run(&clearing(&target)?, |draw| {
                draw.set(0, 0, &source);
                draw.quad(&show);
            });
            let drawn = frame.read(&target);
            frame.submit()?;
            let mut expected = drawn.wait()?.to_vec::<Texel>();
            assert!(
                expected.iter().zip(&ramp).all(|(drawn, ramp)| drawn[0].abs_diff(ramp[0]) <= 1)
            );
            expected.iter_mut().filter(|_| bgra).for_each(|texel| texel.swap(0, 2));
            assert_eq!(take_shown()[0].texels, expected, "{color_space:?} on {format:?}");
        }
        close(device);
    }
    Ok(())
}

#[test]
fn two_windows_are_shown_by_one_frame_each_with_its_own_vsync() -> Result<()> {
    use vk::PresentModeKHR as Mode;
    let mut device = open_window([8, 6], |_| {})?;
    let targets = [device.back_buffer(), device.add_window(window(), 3, 5, Default::default())?];
    for (vsync, mode) in [(true, Mode::FIFO), (false, Mode::IMMEDIATE), (true, Mode::FIFO)] {
        device.set_vsync(&targets[1], vsync)?;
        let mut frame = device.frame();
        targets.iter().try_for_each(|it| clearing(it).map(|pass| frame.run(&pass, |_| {})))?;
        frame.submit()?;
        let shown: Vec<_> = take_shown().iter().map(|shown| (shown.size, shown.mode)).collect();
        assert_eq!(shown, [([8, 6], Mode::FIFO), ([3, 5], mode)]);
    }
    drop(targets);
    device.wait_idle()?;
    assert_eq!(shim::with(|shim| [shim.alive["Surface"], shim.alive["Swapchain"]]), [1, 1]);
    close(device);
    Ok(())
}

#[test]
fn a_loss_at_acquire_or_present_is_an_error() -> Result<()> {
    for at_acquire in [true, false] {
        let mut device =
            open_window([8, 6], |Screen { acquire_results, present_results, .. }| {
                if at_acquire { acquire_results } else { present_results }
                    .push_back(Code::ERROR_DEVICE_LOST);
            })?;
        for _ in 0..2 {
            assert_eq!(run(&mut device, 1).err().map(|it| it.kind()), Some(ErrorKind::DeviceLost));
        }
        close(device);
    }
    Ok(())
}

#[test]
fn a_window_is_shown_again_after_each_failed_allocation() -> Result<()> {
    let failed = fail_each(Site::Allocation, |entry| {
        let armed = shim::with(|shim| shim.fault.take());
        let mut device = open_with(builder().window(window()), entry.clone())?;
        run(&mut device, 1)?;
        shim::with(|shim| shim.fault = armed);
        let resize_and_draw = |device: &mut Device| {
            device.back_buffer().resize(device, 6, 2)?;
            run(device, 1).map(|shown| sizes(&shown))
        };
        match (resize_and_draw(&mut device), disarm()) {
            (Ok(sizes), _) => assert_eq!(sizes, [[6, 2]]),
            (Err(error), call) => assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{call:?}"),
        }
        assert_eq!(resize_and_draw(&mut device)?, [[6, 2]]);
        close(device);
        Ok(())
    })?;
    assert!(failed.is_superset(&["QueueSubmit", "Semaphore", "Swapchain"].into()), "{failed:?}");
    Ok(())
}

#[test]
fn a_standalone_render_is_shown_only_if_it_kept_its_picture() -> Result<()> {
    let mut device = open_window([8, 6], |_| {})?;
    let mut pass = clearing(&device.back_buffer())?;
    for (store, shown) in [(false, 0), (true, 1)] {
        pass.set_store_color(store);
        pass.render(&mut device, |_| {})?;
        device.frame().submit()?;
        assert_eq!(take_shown().len(), shown);
    }
    close(device);
    Ok(())
}
