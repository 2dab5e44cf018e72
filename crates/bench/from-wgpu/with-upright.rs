// Open a device.
mod data;

use data::*;
use std::error::Error;
use upright::*;

fn main() -> Result<(), Box<dyn Error>> {
    let mut device = Device::headless()?;

    // Make the target.
    let target = RenderTarget::sized(SIDE, SIDE)
        .format(Format::Rgba8Srgb)
        .samples(4)
        .build(&device)?;

    // Upload the data.
    let mesh = Mesh::new(&device, &VERTICES, &INDICES)?;
    let transform =
        Buffer::uniform(&TRANSFORM).build(&device)?;
    let colors = Texture::sized(2, 2)
        .format(Format::Rgba8Srgb)
        .data(&TEXELS)
        .build(&device)?;
    let nearest = Sampler::nearest().build(&device)?;

    // Build the pipeline.
    let source = include_str!("cards.wgsl");
    let shader = Shader::compile("cards.wgsl", source)?;
    let pipeline = Pipeline::builder(&shader)
        .vertices(&[
            VertexFormat::Float3,
            VertexFormat::Float2,
        ])
        .depth(Depth::write(Compare::Less))
        .build(&device)?;

    // Group the resources.
    let bindings = Bindings::named(&shader)
        .set("transform", &transform)
        .set("colors", &colors)
        .set("nearest", &nearest)
        .build(&device)?;

    // Draw.
    let mut frame = device.frame();
    let pass = RenderPass::new(&target)
        .clear_color(Color::WHITE)
        .clear_depth(1.0);
    frame.run(&pass, |draw| {
        draw.pipeline(&pipeline);
        draw.bind(&bindings);
        draw.mesh(&mesh);
    });

    // Submit, and read the picture back.
    let picture = frame.read(&target);
    frame.submit()?;
    Ok(save(picture.wait()?.bytes())?)
}
