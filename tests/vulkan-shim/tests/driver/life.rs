//! Windows that hide, go and come back, and that have formats and alpha which no driver here has.

use crate::kit::*;
use crate::window::{draw, open_window, run, screen, take_shown, window};
use ash::vk::{
    self, ColorSpaceKHR as Space, CompositeAlphaFlagsKHR as Alpha, Format as Raw, Result as Code,
};
use upright::{
    BackBufferOptions, Device, ErrorKind, Format, Pipeline, RenderPass, RenderTarget, Result,
    WindowFormat,
};
use upright_vulkan_shim::{self as shim, Disguise};

fn alive(kind: &str) -> usize {
    shim::with(|shim| shim.alive.get(kind).copied().unwrap_or(0))
}

fn was_shown(device: &Device) -> Result<bool> {
    device.was_shown(&device.back_buffer())
}

#[test]
fn a_hidden_window_is_waited_for_once_and_off_screen_work_goes_on() -> Result<()> {
    let mut device = open_window([8, 6], |_| {})?;
    let target = RenderTarget::sized(1, 1).build(&device)?;
    let (painter, on_screen) = (painter().build(&device)?, clearing(&device.back_buffer())?);
    for _ in 0..2 {
        assert_eq!((run(&mut device, 1)?.len(), was_shown(&device)?), (1, true));
        screen(|screen| screen.is_hidden = true);
        for color in [RED, GREEN, BLUE] {
            let mut frame = device.frame();
            frame.run(&clearing(&target)?, |it| paint(it, &painter, [0., 0., 1., 1.], color, 0.));
            frame.run(&on_screen, |_| {});
            frame.submit()?;
            assert!(!was_shown(&device)?);
            assert_eq!(texels(&mut device, &target)?, [color]);
        }
        let mut waits = screen(|screen| std::mem::take(&mut screen.waits_while_hidden));
        waits.retain(|&nanoseconds| nanoseconds > 0);
        assert_eq!(waits, [100_000_000, 1_000_000, 1_000_000]);
        screen(|screen| screen.is_hidden = false);
    }
    close(device);
    Ok(())
}

#[test]
fn a_slow_gpu_is_not_taken_for_a_hidden_window() -> Result<()> {
    let mut device = open_window([8, 6], |screen| screen.is_gpu_slow = true)?;
    run(&mut device, 1)?;
    screen(|screen| screen.acquire_results.push_back(Code::TIMEOUT));
    assert_eq!((run(&mut device, 1)?.len(), was_shown(&device)?), (1, true));
    close(device);
    Ok(())
}

#[test]
fn a_frame_that_the_swapchain_loses_says_so() -> Result<()> {
    let mut device = open_window([8, 6], |_| {})?;
    let faults: [fn(&mut shim::Screen); 4] = [
        |screen| screen.acquire_results.push_back(Code::ERROR_OUT_OF_DATE_KHR),
        |screen| screen.present_results.push_back(Code::ERROR_OUT_OF_DATE_KHR),
        |screen| screen.present_results.push_back(Code::ERROR_SURFACE_LOST_KHR),
        // An image that the swapchain does not have.
        |screen| screen.indices.push_back(3),
    ];
    for fault in faults {
        screen(fault);
        assert_eq!((run(&mut device, 1)?.len(), was_shown(&device)?), (0, false));
        assert_eq!((run(&mut device, 1)?.len(), was_shown(&device)?), (1, true));
    }
    close(device);
    Ok(())
}

#[test]
fn suspending_destroys_the_surface_at_once_also_on_a_lost_device() -> Result<()> {
    let mut device = open_window([8, 6], |screen| screen.is_gpu_slow = true)?;
    let back_buffer = device.back_buffer();
    for size in [[4, 10], [8, 6]] {
        run(&mut device, 2)?;
        device.suspend(&back_buffer)?;
        assert_eq!([alive("Surface"), alive("Swapchain")], [0, 0]);
        assert!(run(&mut device, 2)?.is_empty());
        device.resume(&back_buffer, window(), size[0], size[1])?;
        assert_eq!(run(&mut device, 1)?[0].size, size);
    }
    screen(|screen| screen.present_results.push_back(Code::ERROR_DEVICE_LOST));
    assert_eq!(run(&mut device, 1).unwrap_err().kind(), ErrorKind::DeviceLost);
    device.suspend(&back_buffer)?;
    assert_eq!([alive("Surface"), alive("Swapchain")], [0, 0]);
    let resumed = device.resume(&back_buffer, window(), 8, 6);
    assert_eq!(resumed.unwrap_err().kind(), ErrorKind::DeviceLost);
    close(device);
    Ok(())
}

#[test]
fn low_latency_queues_one_picture_and_leaves_no_frame_in_flight() -> Result<()> {
    let mut device = open_window([8, 6], |screen| screen.is_gpu_slow = true)?;
    let back_buffer = device.back_buffer();
    for (on, images) in [(false, 3), (true, 2), (false, 3)] {
        device.set_low_latency(&back_buffer, on)?;
        let mut frame = device.frame();
        frame.run(&clearing(&back_buffer)?, |_| {});
        let mut picture = frame.read(&back_buffer);
        frame.submit()?;
        assert_eq!((picture.poll().is_some(), take_shown()[0].images), (on, images));
    }
    close(device);
    Ok(())
}

/// Shows a colour that a shader writes. A frame that `reads` it back is copied to the window.
fn show(
    device: &mut Device,
    target: &RenderTarget,
    color: &str,
    reads: bool,
) -> Result<shim::Shown> {
    let source = format!("@fragment fn f() -> @location(0) vec4f {{ return vec4f({color}); }}");
    let pipeline = Pipeline::quad(&compile(&source)).build(device)?;
    let mut frame = device.frame();
    frame.run(&RenderPass::new(target), |draw| draw.quad(&pipeline));
    let _picture = reads.then(|| frame.read(target));
    frame.submit()?;
    Ok(take_shown().remove(0))
}

#[test]
fn each_window_format_reaches_the_swapchain_in_its_colour_space() -> Result<()> {
    use WindowFormat::*;
    const ABGR: Raw = Raw::A2B10G10R10_UNORM_PACK32;
    const ARGB: Raw = Raw::A2R10G10B10_UNORM_PACK32;
    let pack = |low: u32, high: u32| vec![low | 513 << 10 | high << 20 | 3 << 30];
    let ten = "1023.0 / 1023.0, 513.0 / 1023.0, 1.0 / 1023.0, 1";
    // As halves: 4 and -0.5, then 0.25 and 1.
    let (bright, halves) = ("4, -0.5, 0.25, 1", vec![0xB800_4400, 0x3C00_3400]);
    let cases = [
        (
            DisplayP3,
            Raw::B8G8R8A8_SRGB,
            Space::DISPLAY_P3_NONLINEAR_EXT,
            "1, 0, 0, 1",
            vec![0xFFFF_0000],
        ),
        (Srgb10, ABGR, Space::SRGB_NONLINEAR, ten, pack(1023, 1)),
        (Srgb10, ARGB, Space::SRGB_NONLINEAR, ten, pack(1, 1023)),
        (Hdr10, ABGR, Space::HDR10_ST2084_EXT, ten, pack(1023, 1)),
        (Hdr10, ARGB, Space::HDR10_ST2084_EXT, ten, pack(1, 1023)),
        (ScRgb, Raw::R16G16B16A16_SFLOAT, Space::EXTENDED_SRGB_LINEAR_EXT, bright, halves),
    ];
    let mut device = open(Disguise::default())?;
    for (format, raw, color_space, color, expected) in cases {
        let offer = vk::SurfaceFormatKHR { format: raw, color_space };
        for (samples, reads, turns) in [(1, false, 0), (1, true, 0), (4, false, 0), (1, false, 1)] {
            screen(|screen| (screen.other_formats, screen.turns) = (vec![offer], turns));
            let options = BackBufferOptions { format, samples, ..BackBufferOptions::default() };
            let target = device.add_window(window(), 1, 1, options)?;
            let shown = show(&mut device, &target, color, reads)?;
            let words: Vec<_> = shown.texels.into_iter().map(u32::from_le_bytes).collect();
            assert!(shown.format == offer, "{format:?}");
            assert_eq!(words, expected, "{format:?} in {raw:?}, {samples}x, {reads}, {turns}");
            // The validation layer lies below the shim, which alone says that this takes blits.
            let mut messages = device.diagnostics().take_messages();
            messages.retain(|it| raw != ARGB || !it.contains("vkCmdBlitImage-dstImage-02000"));
            assert_eq!(messages, [""; 0]);
        }
    }
    close(device);
    Ok(())
}

#[test]
fn a_format_that_the_window_lacks_is_refused_with_those_that_it_has() -> Result<()> {
    let mut device = open(Disguise::default())?;
    // The right bits in the wrong colour space.
    screen(|screen| {
        screen.formats =
            vec![Raw::B8G8R8A8_SRGB, Raw::A2B10G10R10_UNORM_PACK32, Raw::R16G16B16A16_SFLOAT];
    });
    for format in [WindowFormat::DisplayP3, WindowFormat::Hdr10, WindowFormat::ScRgb] {
        let options = BackBufferOptions { format, ..BackBufferOptions::default() };
        for side in [0, 4] {
            let error = device.add_window(window(), side, side, options).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Format);
            assert!(error.to_string().ends_with("it has [Srgb8, Srgb10]"), "{error}");
            assert_eq!(alive("Surface"), 0);
        }
    }
    let options = BackBufferOptions { format: WindowFormat::Srgb10, ..Default::default() };
    let target = device.add_window(window(), 4, 4, options)?;
    assert_eq!(target.format(), Some(Format::Rgb10A2));

    // It stays suspended if its next window is a poorer one.
    screen(|screen| screen.formats.clear());
    assert_eq!(device.resume(&target, window(), 4, 4).unwrap_err().kind(), ErrorKind::Format);
    draw(&mut device, &target)?;
    assert!(!target.is_visible() && take_shown().is_empty());
    close(device);
    Ok(())
}

#[test]
fn transparency_takes_a_mode_in_which_alpha_counts() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let all = Alpha::OPAQUE | Alpha::PRE_MULTIPLIED | Alpha::POST_MULTIPLIED | Alpha::INHERIT;
    for (offered, transparent, expected) in [
        (all, false, Some(Alpha::OPAQUE)),
        (all, true, Some(Alpha::PRE_MULTIPLIED)),
        (Alpha::INHERIT, true, Some(Alpha::INHERIT)),
        (Alpha::OPAQUE | Alpha::INHERIT, true, None),
        (Alpha::OPAQUE | Alpha::POST_MULTIPLIED, true, None),
    ] {
        screen(|screen| screen.alphas = Some(offered));
        let options = BackBufferOptions { transparent, ..BackBufferOptions::default() };
        match (device.add_window(window(), 1, 1, options), expected) {
            (Ok(target), Some(alpha)) => {
                let shown = show(&mut device, &target, "0, 0, 0, 0.2", false)?;
                assert_eq!((shown.alpha, shown.texels), (alpha, vec![[0, 0, 0, 51]]));
            }
            (outcome, _) => {
                assert_eq!(expected, None, "{outcome:?}");
                assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Format);
            }
        }
    }
    close(device);
    Ok(())
}
