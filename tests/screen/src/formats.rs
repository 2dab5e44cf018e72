//! Transparent windows, and those with more bits or a wider gamut.

use crate::kit::*;
use crate::pane::{BACKDROP, Pane, is_wayland};
use crate::screen::{Screen, expect_shown_near};

cases![
    a_transparent_window_shows_what_is_behind_it,
    a_transparent_window_is_opaque_unless_asked,
    each_format_is_shown_or_refused,
];

const IS_WEB: bool = cfg!(target_arch = "wasm32");

/// The bytes that are drawn are the bytes that are shown.
fn unencoded() -> BackBufferOptions {
    BackBufferOptions { color_space: ColorSpace::Linear, ..BackBufferOptions::default() }
}

/// On X11, SwiftShader has no transparency, and lavapipe 22 sends windows with alpha pictures of the
/// wrong depth, which the server drops. Zink presents through it.
fn can_show_alpha(cx: &Context) -> bool {
    let caps = cx.caps();
    let is_old_zink =
        caps.device_name.starts_with("zink (llvmpipe") && caps.driver.contains("Mesa 22.");
    (caps.backend == Backend::Gl && !is_old_zink) || is_wayland()
}

/// Shows a row of nothing, half a red, and green, twice over a first frame of white.
async fn expect_blended(cx: &mut Context, pane: &Pane, target: &RenderTarget) -> Outcome {
    let paint = Paint::new(cx, [3, 1])?;
    for clear in [WHITE, [0; 4], [0; 4]] {
        let mut frame = cx.frame();
        frame.run(&clearing(target, clear)?, |draw| {
            paint.fill(draw, [1, 0, 1, 1], [100_u8, 0, 0, 128], 0.5);
            paint.fill(draw, [2, 0, 1, 1], GREEN, 0.5);
        });
        frame.submit()?;
    }
    let half = BACKDROP[0] / 2;
    let expected = match IS_WEB || is_wayland() {
        true => [BACKDROP, [100 + half, half, half, 255], GREEN],
        // Nothing blends on a bare X server.
        false => [BLACK, [100, 0, 0, 255], GREEN],
    };
    expect_shown_near(pane, [3, 1], &expected, 1.0).await
}

async fn a_transparent_window_shows_what_is_behind_it(cx: &mut Context) -> Outcome {
    let options = BackBufferOptions { transparent: true, ..unencoded() };
    let opened = Screen::try_on(cx, Pane::open_transparent(0, [3, 1])?, [3, 1], options);
    if !can_show_alpha(cx) {
        return opened.map(drop).or_else(|error| {
            expect_error(Err::<(), _>(error), ErrorKind::Format, &["transparent"])
        });
    }
    let Screen { cx: mut first, pane, .. } = opened?;
    let target = first.back_buffer();
    expect_blended(&mut first, &pane, &target).await?;

    let second = Pane::open_transparent(40, [3, 1])?;
    let target = first.add_window(second.window(), 3, 1, options)?;
    expect_blended(&mut first, &second, &target).await?;

    if IS_WEB {
        let third = Pane::open_transparent(80, [3, 1])?;
        let target = cx.add_window(third.window(), 3, 1, options)?;
        expect_blended(cx, &third, &target).await?;
    } else if cfg!(target_os = "linux") && !is_wayland() {
        let opaque = first.add_window(Pane::open(80, [3, 1])?.window(), 3, 1, options);
        expect_error(opaque, ErrorKind::Format, &["transparent", "windowing crate"])?;
    }
    Ok(())
}

async fn a_transparent_window_is_opaque_unless_asked(cx: &mut Context) -> Outcome {
    let open = if can_show_alpha(cx) { Pane::open_transparent } else { Pane::open };
    crate::picture::expect_opaque(&mut Screen::on(cx, open(0, [4, 4])?, [4, 4], unencoded())?).await
}

async fn each_format_is_shown_or_refused(cx: &mut Context) -> Outcome {
    let mut shown = Vec::new();
    for &format in WindowFormat::ALL {
        let options = BackBufferOptions { format, ..unencoded() };
        let mut screen = match Screen::try_on(cx, Pane::open(0, [4, 4])?, [4, 4], options) {
            Ok(screen) => screen,
            Err(error) => {
                let words = [&format!("cannot show {format:?}"), "it has [Srgb8"];
                expect_error(Err::<(), _>(error), ErrorKind::Format, &words)?;
                continue;
            }
        };
        let ink = [200.0, 100.0, 50.0, 255.0].map(|byte: f32| byte / 255.0);
        let picture = screen.present(BLACK.map(|byte| f32::from(byte) / 255.0), |paint, draw| {
            paint.fill(draw, [0, 0, 4, 1], ink, 0.5);
        });
        let texels = picture.await?.format();
        // The screenshots are in 8-bit sRGB.
        let (own, seen) = match format {
            WindowFormat::Srgb8 => (Format::Rgba8, [200, 100, 50, 255]),
            WindowFormat::Srgb10 => (Format::Rgb10A2, [200, 100, 50, 255]),
            WindowFormat::DisplayP3 => (Format::Rgba8, [215, 93, 31, 255]),
            _ => return Err(Stop::fail(format_args!("no screenshot can judge {format:?}"))),
        };
        assert_eq!(texels, own);
        let expected = tabulate([4, 4], |_, row| if row == 0 { seen } else { BLACK });
        expect_shown_near(&screen.pane, [4, 4], &expected, 1.0).await?;
        shown.push(format);
    }
    assert!(shown.contains(&WindowFormat::Srgb8));
    assert!(shown.contains(&WindowFormat::Srgb10) || !is_wayland(), "sway has 10 bits");
    assert!(
        shown.contains(&WindowFormat::DisplayP3) || !IS_WEB || is_firefox(cx),
        "Chromium has Display P3"
    );
    Ok(())
}
