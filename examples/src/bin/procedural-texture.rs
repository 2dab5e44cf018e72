//! Two standalone passes run once, before any frame: one paints the heights of cobblestones, and
//! the other turns them into a normal map. Each frame shows both, and a floor lit with them.

use std::process::ExitCode;
use upright::{
    Device, Format, Frame, Pipeline, Rect, RenderPass, RenderTarget, Sampler, Wrap, include_shader,
};
use upright_examples::shaders::procedural_texture::Show;
use upright_examples::{Example, Input, Result, Runner, Viewer, clearing_pass};

fn main() -> ExitCode {
    Runner::new("A pattern and its normal map, made by standalone passes").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let shader = include_shader!("procedural-texture.wgsl")?;
    let [paint, derive, light] = ["paint", "derive_normals", "light"]
        .map(|entry| Pipeline::quad(&shader).fragment_entry(entry).build(device));
    let (paint, derive, light) = (paint?, derive?, light?);
    let tiling = Sampler::linear().wrap(Wrap::Repeat).build(device)?;

    let texture = |name| RenderTarget::sized(512, 512).name(name).mipmaps(true).depth(false);
    let pattern = texture("pattern").format(Format::Rgba16F).build(device)?;
    let normals = texture("normals").build(device)?;
    RenderPass::new(&pattern).render(device, |draw| draw.quad(&paint))?;
    RenderPass::new(&normals).render(device, |draw| {
        draw.set_named("pattern", &pattern);
        draw.set_named("tiling", &tiling);
        draw.quad(&derive);
    })?;

    let viewer = Viewer::new(device, Sampler::linear())?;
    let pass = clearing_pass("show", &device.back_buffer());
    Ok(move |frame: &mut Frame, input: &Input| {
        let (width, height) = (frame.back_buffer().width(), frame.back_buffer().height());
        frame.run(&pass, |draw| {
            draw.set_named("pattern", &pattern);
            draw.set_named("tiling", &tiling);
            draw.set_named("normals", &normals);
            draw.uniforms(&Show { time: input.time, aspect: width as f32 / height as f32 });
            draw.quad(&light);
            let side = height.div_ceil(2).min(width.div_ceil(3));
            for (top, texture) in [(0, &pattern), (side, &normals)] {
                draw.viewport(Rect::new(0, top as i32, side, side));
                viewer.show(draw, texture);
            }
        });
        Ok(())
    })
}
