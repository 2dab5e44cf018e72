//! upright in a host's GL context, watched from the driver's side.
#![cfg(target_os = "linux")]

mod calls;
mod host;
mod indices;
mod reported;
mod sharing;
mod workarounds;

use upright::{Color, Device, Pipeline, RenderPass, RenderTarget, Shader};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const WHITE: [u8; 4] = [255; 4];

fn cleared(target: &RenderTarget) -> RenderPass {
    let mut pass = RenderPass::new(target);
    pass.set_clear_color(Color::BLUE).unwrap();
    pass
}

fn quad(device: &Device, source: &str) -> Pipeline {
    Pipeline::quad(&Shader::compile("test.wgsl", source).unwrap()).build(device).unwrap()
}

/// Paints the picture's top left quarter in the colour of its uniforms.
fn corner(device: &Device) -> Pipeline {
    quad(
        device,
        "var<immediate> color: vec4f;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
            if any(uv > vec2f(0.5)) { discard; }
            return color;
        }",
    )
}

fn paint(draw: &mut upright::Draw<'_>, pipeline: &Pipeline, color: [u8; 4]) {
    draw.pipeline(pipeline);
    draw.uniforms(&color.map(|channel| f32::from(channel) / 255.0));
    draw.draw(0..3);
}

fn texels(device: &mut Device, target: &RenderTarget) -> Vec<[u8; 4]> {
    device.read(target).wait().unwrap().to_vec()
}
