//! A back buffer outlives its windows, and tells what became of each frame.

use crate::kit::*;
use crate::pane::Pane;
use crate::screen::{Screen, expect_shown, rect_on};
use std::rc::Rc;

cases![
    a_back_buffer_gives_up_its_window_and_takes_another,
    a_back_buffer_takes_the_same_window_again,
    a_window_is_free_as_soon_as_its_back_buffer_is_dropped,
    a_frame_says_whether_it_was_shown,
    low_latency_changes_between_frames,
    only_a_back_buffer_has_a_window,
];

async fn a_back_buffer_gives_up_its_window_and_takes_another(cx: &mut Context) -> Outcome {
    let mut pane = Pane::open(0, [8, 6])?;
    let window = Rc::new(pane.window());
    let mut held = Rc::downgrade(&window);
    let options = BackBufferOptions { samples: 4, ..Default::default() };
    let mut cx = cx.another(|it| it.window(window).size(8, 6).back_buffer(options))?;
    let (back_buffer, aside) = (cx.back_buffer(), RenderTarget::sized(1, 1).build(&cx)?);
    let (pass, paint) = (clearing(&back_buffer, BLUE)?, Paint::new(&cx, [2, 2])?);
    // A WebGL context lives in its first canvas.
    let mut kept = Vec::new();
    for (left, size, ink) in [(40, [20, 10], RED), (80, [6, 14], GREEN), (120, [8, 6], CYAN)] {
        let draw = |cx: &mut Context| {
            let (mut frame, mut is_recorded) = (cx.frame(), false);
            frame.run(&clearing(&aside, ink)?, |_| {});
            frame.run(&pass, |draw| {
                paint.fill(draw, [0, 0, 1, 1], ink, 0.5);
                is_recorded = true;
            });
            frame.submit().map(|()| is_recorded)
        };
        assert!(draw(&mut cx)?);
        cx.suspend(&back_buffer)?;
        cx.suspend(&back_buffer)?;
        let holds_the_display = cx.caps().backend == Backend::Gl && cfg!(target_os = "linux");
        assert_eq!(held.strong_count(), usize::from(holds_the_display));
        kept.extend(Some(pane).filter(|_| cfg!(target_arch = "wasm32")));

        clearing(&aside, BLACK)?.render(&mut cx, |_| {})?;
        back_buffer.resize(&cx, 5, 5)?;
        assert!(!draw(&mut cx)? && !back_buffer.is_visible() && !cx.was_shown(&back_buffer)?);
        cx.read(&aside).await?.expect_all(ink)?;

        pane = Pane::open(left, size)?;
        let window = Rc::new(pane.window());
        let last = std::mem::replace(&mut held, Rc::downgrade(&window));
        cx.resume(&back_buffer, window, size[0], size[1])?;
        assert_eq!(last.strong_count(), 0);
        assert!(draw(&mut cx)? && cx.was_shown(&back_buffer)?);
        expect_shown(&pane, size, &rect_on(size, [0, 0, size[0] / 2, size[1] / 2], ink, BLUE))
            .await?;
    }
    Ok(())
}

async fn a_back_buffer_takes_the_same_window_again(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 6])?;
    let back_buffer = screen.cx.back_buffer();
    for (suspends, ink) in [(true, RED), (false, GREEN), (true, BLUE)] {
        screen.expect_quadrants().await?;
        if suspends {
            screen.cx.suspend(&back_buffer)?;
        }
        screen.cx.resume(&back_buffer, screen.pane.window(), 8, 6)?;
        screen.expect_frame(ink, |_, _| {}, &[ink; 48]).await?;
    }
    Ok(())
}

async fn a_window_is_free_as_soon_as_its_back_buffer_is_dropped(cx: &mut Context) -> Outcome {
    let (mut screen, pane) = (Screen::open(cx, [8, 6])?, Pane::open(40, [4, 4])?);
    let window = Rc::new(pane.window());
    for ink in [RED, GREEN, BLUE] {
        let target = screen.cx.add_window(window.clone(), 4, 4, Default::default())?;
        assert_eq!(Rc::strong_count(&window), 2, "the last back buffer still holds it");
        let mut frame = screen.cx.frame();
        frame.run(&clearing(&target, ink)?, |_| {});
        frame.submit()?;
        expect_shown(&pane, [4, 4], &[ink; 16]).await?;
    }
    Ok(())
}

async fn a_frame_says_whether_it_was_shown(cx: &mut Context) -> Outcome {
    type Step<'a> = &'a dyn Fn(&mut Context) -> Result<()>;
    let mut screen = Screen::open(cx, [8, 6])?;
    let back_buffer = screen.cx.back_buffer();
    assert!(!screen.cx.was_shown(&back_buffer)?);
    let (pass, aside) =
        (clearing(&back_buffer, RED)?, RenderTarget::sized(1, 1).build(&screen.cx)?);
    let unshown: [Step; 4] = [
        &|cx| cx.frame().submit(),
        &|cx| {
            cx.frame().run(&pass, |_| {});
            Ok(())
        },
        &|cx| {
            let mut frame = cx.frame();
            frame.run(&pass, |draw| draw.draw(0..3));
            assert!(frame.submit().is_err(), "it has no pipeline");
            Ok(())
        },
        &|cx| {
            back_buffer.resize(cx, 0, 0)?;
            let mut frame = cx.frame();
            frame.run(&pass, |_| {});
            frame.submit().and_then(|()| back_buffer.resize(cx, 8, 6))
        },
    ];
    for frame in unshown {
        screen.present_until_shown_is(true, GREEN).await?;
        screen.cx.read(&aside).await?;
        assert!(screen.cx.was_shown(&back_buffer)?, "a readback is no frame");
        frame(&mut screen.cx)?;
        assert!(!screen.cx.was_shown(&back_buffer)?);
    }

    let (headless, mut frame) = (cx.back_buffer(), cx.frame());
    frame.run(&RenderPass::new(&headless), |_| {});
    frame.submit()?;
    assert!(!cx.was_shown(&headless)?);
    Ok(())
}

async fn low_latency_changes_between_frames(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 8])?;
    let back_buffer = screen.cx.back_buffer();
    for (on, ink) in [(true, RED), (true, GREEN), (false, BLUE), (true, CYAN)] {
        screen.cx.set_low_latency(&back_buffer, on)?;
        let mut frame = screen.cx.frame();
        frame.run(&clearing(&back_buffer, ink)?, |_| {});
        let mut picture = frame.read(&back_buffer);
        frame.submit()?;
        if on && screen.cx.caps().has(Capability::BlockingWait) {
            picture.poll().expect("the frame has finished")?.expect_all(ink)?;
        }
        screen.expect_shown(&[ink; 64]).await?;
    }
    Ok(())
}

async fn only_a_back_buffer_has_a_window(cx: &mut Context) -> Outcome {
    let (target, pane) = (RenderTarget::sized(4, 4).build(cx)?, Pane::open(0, [4, 4])?);
    let words = &["not a back buffer"];
    expect_error(cx.was_shown(&target), ErrorKind::Invalid, words)?;
    expect_error(cx.set_low_latency(&target, true), ErrorKind::Invalid, words)?;
    expect_error(cx.suspend(&target), ErrorKind::Invalid, words)?;
    expect_error(cx.resume(&target, pane.window(), 4, 4), ErrorKind::Invalid, words)?;

    let mut screen = Screen::on(cx, pane, [4, 4], BackBufferOptions::default())?;
    let back_buffer = screen.cx.back_buffer();
    expect_error(cx.suspend(&back_buffer), ErrorKind::WrongDevice, &[])?;
    let too_large = screen.cx.resume(&back_buffer, screen.pane.window(), u32::MAX, 4);
    expect_error(too_large, ErrorKind::Size, &[])?;
    assert!(!back_buffer.is_visible());
    screen.cx.resume(&back_buffer, screen.pane.window(), 4, 4)?;
    screen.expect_quadrants().await
}
