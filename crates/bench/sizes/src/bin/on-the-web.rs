//! Draws a multisampled triangle and one post-process to a canvas.

use upright::*;
use wasm_bindgen::{JsCast, JsValue};

fn render(canvas: Canvas) -> Result<()> {
    let mut device = Device::windowed(canvas, 512, 512)?;
    let scene = RenderTarget::sized(512, 512).samples(4).build(&device)?;
    let triangle = Pipeline::builder(&include_shader!("triangle.wgsl")?).build(&device)?;
    let vignette = Pipeline::quad(&include_shader!("vignette.wgsl")?).build(&device)?;
    let taps = Sampler::linear().build(&device)?;
    let mut main = RenderPass::new(&scene);
    main.set_clear_color(Color::BLUE)?;
    let post = RenderPass::new(&device.back_buffer());

    let mut frame = device.frame();
    frame.run(&main, |draw| {
        draw.pipeline(&triangle);
        draw.draw(0..3);
    });
    frame.run(&post, |draw| {
        draw.set(0, 0, &scene);
        draw.set(0, 1, &taps);
        draw.quad(&vignette);
    });
    frame.submit()?;
    // The canvas keeps its picture only while the device lives.
    std::mem::forget(device);
    Ok(())
}

fn start() -> std::result::Result<(), JsValue> {
    let document = web_sys::window().and_then(|window| window.document()).ok_or("no page")?;
    let canvas = document.get_element_by_id("upright").ok_or("no canvas")?;
    render(Canvas::new(canvas.unchecked_into())).map_err(|error| error.to_string().into())
}

fn main() {
    if let Err(error) = start() {
        wasm_bindgen::throw_val(error);
    }
}
