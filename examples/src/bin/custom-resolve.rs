//! Averaging HDR samples leaves edges jagged, since one bright sample outweighs the rest. On the
//! left the hardware resolves and a tone map follows; on the right a shader loads each sample, tone
//! maps it, and then averages. WebGL2 has no multisampled textures, so it cannot do this.

use std::process::ExitCode;
use upright::{Device, Format, Frame, Pipeline, Rect, RenderTarget, Texture, include_shader};
use upright_examples::shaders::custom_resolve::{Half, Wheel};
use upright_examples::{Example, Input, Result, Runner, clearing_pass};

/// Each texel is shown this many pixels wide.
const ZOOM: u32 = 8;

fn main() -> ExitCode {
    Runner::new("The hardware's resolve (left) beside a tone-mapped one (right)").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let hdr = || Texture::sized(1, 1).format(Format::Rgba16F);
    let samples = hdr().name("samples").samples(4).build(device)?;
    let average = hdr().name("average").build(device)?;
    let target = RenderTarget::builder().color_buffer(&samples).resolve_buffer(0, &average);
    let target = target.depth(false).build(device)?;

    let shader = include_shader!("custom-resolve.wgsl")?;
    let spokes = Pipeline::builder(&shader).fragment_entry("glare").build(device)?;
    let hardware = Pipeline::quad(&shader).fragment_entry("map_the_average").build(device)?;
    let custom = Pipeline::quad(&shader).fragment_entry("average_the_mapped").build(device)?;
    let draw_pass = clearing_pass("spokes", &target);
    let show_pass = clearing_pass("compare", &device.back_buffer());

    Ok(move |frame: &mut Frame, input: &Input| {
        let (half, height) =
            (frame.back_buffer().width().div_ceil(2), frame.back_buffer().height());
        target.resize(frame, half.div_ceil(ZOOM), height.div_ceil(ZOOM))?;
        frame.run(&draw_pass, |draw| {
            draw.pipeline(&spokes);
            draw.uniforms(&Wheel { angle: input.time * 0.1, aspect: half as f32 / height as f32 });
            draw.draw_instanced(0..3, 9);
        });
        // Resolved samples are normally discarded. Reading them here is what keeps them.
        frame.run(&show_pass, |draw| {
            draw.set_named("average", &average);
            draw.set_named("samples", &samples);

            for (left, pipeline) in [(0, &hardware), (half, &custom)] {
                draw.viewport(Rect::new(left as i32, 0, half, height));
                draw.uniforms(&Half { left, zoom: ZOOM, sample_count: samples.samples() });
                draw.quad(pipeline);
            }
        });
        Ok(())
    })
}
