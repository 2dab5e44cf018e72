//! Running out of memory is an error that passes, and nothing piles up on the way there.

use crate::alone::{alone, status};
use crate::heap;
use crate::support::*;
use std::collections::BTreeSet;
use std::task::{Poll, Waker};
use upright_conformance::kit::*;

/// Whether memory ran out. Any other error fails the test.
#[track_caller]
fn ran_out<T>(result: &Result<T>) -> bool {
    let error = result.as_ref().err();
    assert!(error.is_none_or(|error| error.kind() == ErrorKind::OutOfMemory), "{error:?}");
    error.is_some()
}

#[test]
fn samples_that_do_not_fit_are_an_error_and_never_black() -> Outcome {
    alone(|device| {
        let width = device.caps().limits.texture_size.min(16384);
        let options = RenderTarget::sized(width, 8200.min(width)).samples(4);
        let pixel = options.build(device).and_then(|target| {
            clearing(&target, RED)?.render(device, |_| {})?;
            device.read(target.rect(Rect::new(0, 0, 1, 1))).wait()
        });
        if ran_out(&pixel) { Ok(()) } else { pixel?.expect(&[RED]) }
    })
}

/// The textures come to 3 GiB.
#[test]
fn garbage_does_not_wait_behind_an_upload() -> Outcome {
    const TEXTURE_KIB: u64 = 8192 * 8192 * 4 / 1024;
    alone(|device| {
        let buffer = Buffer::zeroed(BufferUsage::VERTEX, 4).build(device)?;
        let before = status("VmSize")?;
        for round in 0..12_u32 {
            buffer.write(device, 0, &[round])?;
            drop(Texture::sized(8192, 8192).build(device)?);
        }
        let most = status("VmPeak")? - before;
        assert!(most < 4 * TEXTURE_KIB, "{most} KiB were held at once");
        Ok(())
    })
}

#[test]
fn dropping_things_ends_a_shortage_of_memory() -> Outcome {
    alone(|device| {
        let target = RenderTarget::sized(1, 1).build(device)?;
        let (pass, mut textures) = (clearing(&target, GREEN)?, Vec::new());
        for side in [8192, 2048] {
            loop {
                let texture = Texture::sized(side, side).build(device);
                if ran_out(&texture) {
                    break;
                }
                textures.push(texture?);
            }
        }
        assert!(textures.len() >= 3, "only {} textures fitted", textures.len());
        // The rest of that texture has to be zeroed, which may take memory.
        ran_out(&textures[0].rect(Rect::new(0, 0, 1, 1)).write(device, &[RED]));
        ran_out(&device.frame().submit());

        drop(textures);
        if ran_out(&pass.render(device, |_| {})) {
            pass.render(device, |_| {})?;
        }
        device.read(&target).wait()?.expect(&[GREEN])?;
        Texture::sized(8192, 8192).build(device)?;
        Ok(())
    })
}

/// Each call handles 12 MiB or more while the heap has 4 MiB to give.
#[test]
fn a_host_allocation_of_the_users_size_fails_and_does_not_abort() -> Outcome {
    const BYTES: u32 = 16 << 20;
    alone(|device| {
        let (bytes, indices) = (vec![7_u8; BYTES as usize], vec![0_u32; BYTES as usize / 4]);
        let sized = || Texture::sized(2048, 2048);
        let (texture, buffer) = (sized().build(device)?, Buffer::vertices(&bytes).build(device)?);
        let (pass, paint) = (RenderPass::new(&device.back_buffer()), Paint::new(device, [1, 1])?);
        let uniforms = |draw: &mut Draw<'_>| {
            (0..BYTES as usize >> 10).for_each(|n| draw.uniforms(&[n as u32; 256]));
        };
        let draws = |draw: &mut Draw<'_>| {
            paint.fill(draw, [0, 0, 0, 0], RED, 0.5);
            (0..1 << 20).for_each(|_| draw.draw(0..1));
        };
        let listed = |device: &mut Device, record: Calls<'_>| {
            let list = DrawList::record(record);
            pass.render(device, |draw| draw.list(&list))
        };
        type Work<'a> = &'a dyn Fn(&mut Device) -> Result<()>;
        // Some need not touch the heap, on some backend.
        let table: [(&str, bool, Work<'_>); 11] = [
            ("read", true, &|device| device.read(&texture).wait().map(drop)),
            ("read a buffer", true, &|device| {
                let mut frame = device.frame();
                let readback = frame.read_buffer(&buffer);
                frame.submit().and_then(|()| readback.wait().map(drop))
            }),
            ("zeros", false, &|device| {
                Buffer::zeroed(BufferUsage::VERTEX, BYTES).build(device).map(drop)
            }),
            ("indices", false, &|device| Buffer::indices(&indices).build(device).map(drop)),
            ("three channels", false, &|device| {
                sized().format(Format::Rgb8).data(&bytes[..12 << 20]).build(device).map(drop)
            }),
            ("one texel", false, &|device| {
                let texture = sized().build(device)?;
                texture.rect(Rect::new(0, 0, 1, 1)).write(device, &[RED])?;
                device.frame().submit()
            }),
            ("an upload between passes", false, &|device| {
                let mut frame = device.frame();
                frame.run(&pass, |_| {});
                texture.write(&frame, &bytes)?;
                buffer.write(&frame, 0, &bytes)?;
                frame.submit()
            }),
            ("uniforms", false, &|device| pass.render(device, uniforms)),
            ("listed uniforms", true, &|device| listed(device, &uniforms)),
            ("draws", true, &|device| pass.render(device, draws)),
            ("listed draws", true, &|device| listed(device, &draws)),
        ];
        for (name, must_fail, work) in table {
            println!("{name}");
            device.trim()?;
            let result = heap::with_room(4 << 20, || work(device));
            assert!(ran_out(&result) || !must_fail, "{name} took no memory");
            expect_healthy(device).round(name)?;
        }
        Ok(())
    })
}

#[test]
fn a_spike_is_given_back_without_a_trim() -> Outcome {
    let source = "struct Inks { all: array<vec4f, 64> } var<immediate> inks: Inks;
        @vertex fn nowhere() -> @builtin(position) vec4f { return inks.all[63]; }
        @fragment fn white() -> @location(0) vec4f { return vec4f(1); }";
    alone(|device| {
        let pipeline = Pipeline::builder(&shader(source)?).build(device)?;
        let held = |device: &Device| {
            heap::held() + device.memory_report().driver.reserved_bytes.unwrap_or(0) as isize
        };
        idle(device, 10)?;
        let before = held(device);
        let (pass, mut frame) = (RenderPass::new(&device.back_buffer()), device.frame());
        frame.run(&pass, |draw| {
            draw.pipeline(&pipeline);
            for number in 0..50_000 {
                draw.uniforms(&[number as f32; 256]);
                draw.draw(0..3);
            }
        });
        assert!(held(&frame) - before > 45 << 20, "the spike does not show");
        frame.submit()?;
        idle(device, 1000)?;
        let kept = held(device) - before;
        assert!(kept < 16 << 20, "{kept} bytes stay");
        Ok(())
    })
}

fn threads() -> Outcome<BTreeSet<std::ffi::OsString>> {
    let tasks = std::fs::read_dir("/proc/self/task")?;
    Ok(tasks.flatten().map(|task| task.file_name()).collect())
}

#[test]
fn awaiting_starts_one_thread_at_most() -> Outcome {
    let slow = "@fragment fn slow(@builtin(position) at: vec4f) -> @location(0) vec4f {
        var value = at.x;
        for (var step = 0; step < 500; step++) { value = sin(value) + at.y; }
        return vec4f(1, 1, 1, 2 + value);
    }";
    alone(|device| {
        let slow = Pipeline::quad(&shader(slow)?).build(device)?;
        let target = RenderTarget::sized(256, 256).build(device)?;
        // Compiling a shader, or caching it, may start threads too.
        RenderPass::new(&target).render(device, |draw| draw.quad(&slow))?;
        device.wait_idle()?;
        let (mut seen, mut waits) = (threads()?, 0);
        let before = seen.len();
        while waits < 20 {
            let mut frame = device.frame();
            frame.run(&RenderPass::new(&target), |draw| draw.quad(&slow));
            let mut readback = std::pin::pin!(frame.read(&target));
            frame.submit()?;
            let (mut context, earlier) = (std::task::Context::from_waker(Waker::noop()), waits);
            let pixels = loop {
                match Future::poll(readback.as_mut(), &mut context) {
                    Poll::Ready(pixels) => break pixels?,
                    Poll::Pending => waits += 1,
                }
                seen.extend(threads()?);
            };
            pixels.expect_all(WHITE)?;
            // Mesa's GL finishes the frame inside the call that starts the read.
            if waits == earlier && device.caps().backend == Backend::Gl {
                break;
            }
        }
        assert!(seen.len() <= before + 1, "{} threads for {waits} polls", seen.len() - before);
        Ok(())
    })
}
