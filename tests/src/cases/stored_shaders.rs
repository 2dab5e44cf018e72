//! A shader that the first release compiled draws what its source does today.

use crate::kit::*;

cases![a_shader_of_the_first_version_draws_the_same];

#[allow(unsafe_code)]
async fn a_shader_of_the_first_version_draws_the_same(cx: &mut Context) -> Outcome {
    // SAFETY: the compiler made these bytes, and they are part of this program.
    let old = unsafe { Shader::from_compiled(include_bytes!("../../shaders/version-1.shader")) }?;
    let new = shader(include_str!("../../shaders/version-1.wgsl"))?;
    let table = Texture::sized(4, 1).format(Format::R32Uint).data(&[1u32, 2, 3, 4]).build(cx)?;
    let indices = Buffer::indices(&[0u16, 1, 2]).build(cx)?;
    let row = || RenderTarget::sized(4, 1).format(Format::R32Uint);
    for (vertex, fragment) in [(&old, &old), (&old, &new), (&new, &old), (&new, &new)] {
        let pipeline =
            Pipeline::builder(vertex).fragment(fragment).fragment_entry("number").build(cx)?;
        let target = row().build(cx)?;
        RenderPass::new(&target).render(cx, |draw| {
            draw.pipeline(&pipeline);
            draw.set(0, 0, &table);
            draw.uniforms(&10u32);
            draw.index_buffer(&indices);
            draw.draw_instanced(3..6, 2);
            draw.draw_indexed_range(0..3, 6, 3..4);
        })?;
        cx.read(&target).await?.expect(&[301u32, 312, 0, 634])?;
    }
    let quad = Pipeline::quad(&old).fragment_entry("across").build(cx)?;
    let target = row().build(cx)?;
    RenderPass::new(&target).render(cx, |draw| draw.quad(&quad))?;
    cx.read(&target).await?.expect(&[1u32, 3, 5, 7])
}
