//! Shaders in GLSL and SPIR-V, as editors and compilers save them.

use super::translation::{expect_row, four_texels};
use crate::kit::*;

cases![
    glsl_and_spirv_draw_with_combined_samplers,
    stages_that_do_not_fit_are_refused,
    spirv_from_other_compilers_runs,
    wgsl_imports_and_conditions_make_variants
];

const VERTEX: &str = include_str!("../../shaders/sprite.vert");
const FRAGMENT: &str = include_str!("../../shaders/sprite.frag");

async fn glsl_and_spirv_draw_with_combined_samplers(cx: &mut Context) -> Outcome {
    let from_windows = |text: &str| format!("\u{FEFF}{text}// größer ☀\n").replace('\n', "\r\n");
    let glsl = [shader_file("sprite.vert", VERTEX)?, shader_file("sprite.frag", FRAGMENT)?];
    let windows = [
        shader_file("sprite.vert", &from_windows(VERTEX))?,
        shader_file("sprite.frag", &from_windows(FRAGMENT))?,
    ];
    let spirv = [
        Shader::compile("sprite.vert.spv", include_bytes!("../../shaders/sprite.vert.spv"))?,
        Shader::compile("sprite.frag.spv", include_bytes!("../../shaders/sprite.frag.spv"))?,
    ];
    let shadow = RenderTarget::depth_only(2, 2).build(cx)?;
    let caster = Paint::with(cx, [2, 2], |p| p.depth(Depth::write(Compare::Less)))?;
    RenderPass::new(&shadow).render(cx, |draw| caster.fill(draw, [1, 0, 1, 1], BLACK, 0.25))?;
    let (image, nearest) =
        (Texture::sized(2, 2).data(&grid("RG BW")).build(cx)?, Sampler::nearest());
    let (test, nearest) = (nearest.clone().compare(Compare::Less).build(cx)?, nearest.build(cx)?);
    let tint = Buffer::uniform(&[1.0_f32, 1.0, 0.0, 0.5]).build(cx)?;
    let material = Bindings::group(0).set(0, (&image, &nearest)).set(1, &tint).build(cx)?;
    let corners = Buffer::vertices(&[[0.0_f32, 0.], [0., 1.], [1., 0.], [1., 1.]]).build(cx)?;

    let mixed = [spirv[0].clone(), glsl[1].clone()];
    for (index, [vertex, fragment]) in [glsl, windows, spirv, mixed].iter().enumerate() {
        let options =
            Pipeline::builder(vertex).fragment(fragment).vertices(&[VertexFormat::Float2]);
        let sprites = options.topology(Topology::TriangleStrip).cull(Cull::Back).build(cx)?;
        let record = |draw: &mut Draw<'_>| {
            draw.pipeline(&sprites);
            draw.vertex_buffer(0, &corners);
            draw.uniforms(&[[1.0_f32, 0.0], [0.0, -1.0], [-1.0, 1.0], [0.0; 2]]);
            draw.bind(&material);
            draw.set(1, 0, (&shadow, &test));
            draw.draw_instanced(0..4, 2);
        };
        for origin in ORIGINS {
            let target = RenderTarget::sized(4, 4).origin(origin).depth_texture(true).build(cx)?;
            let drawn = picture(cx, &target, record).await?.upright();
            drawn.expect(&grid("R.R. .Y.Y .... ....")).round((index, origin))?;
        }
        let without_sampler = picture(cx, &shadow, |draw| {
            draw.pipeline(&sprites);
            draw.vertex_buffer(0, &corners);
            draw.set(0, 0, &image);
            draw.set(0, 1, &tint);
            draw.draw(0..4);
        });
        expect_error(without_sampler.await, ErrorKind::MissingBinding, &["sampler", "binding 0"])?;
    }
    Ok(())
}

async fn stages_that_do_not_fit_are_refused(cx: &mut Context) -> Outcome {
    let several = shader(
        "@fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }
        @fragment fn green() -> @location(0) vec4f { return vec4f(0, 1, 0, 1); }
        @fragment fn lit(@location(3) normal: vec3f) -> @location(0) vec4f { return normal.xyzz; }",
    )?;
    for (options, word) in [
        (Pipeline::builder(&several), "Pipeline::quad"),
        (Pipeline::quad(&several), "red, green, lit"),
        (Pipeline::quad(&several).fragment_entry("blue"), "\"blue\""),
        (Pipeline::quad(&several).fragment_entry("lit"), "location 3"),
        (Pipeline::quad(&shader_file("sprite.vert", VERTEX)?), "sprite.vert"),
    ] {
        expect_error(options.build(cx), ErrorKind::Shader, &[word])?;
    }
    let green = Pipeline::quad(&several).fragment_entry("green").build(cx)?;
    let target = RenderTarget::sized(1, 1).build(cx)?;
    picture(cx, &target, |draw| draw.quad(&green)).await?.expect(&[GREEN])
}

async fn spirv_from_other_compilers_runs(cx: &mut Context) -> Outcome {
    let shader = Shader::compile("unusual.spv", include_bytes!("../../shaders/unusual.spv"))?;
    let other = Texture::sized(2, 2).format(Format::R32Uint).data(&[5u32, 6, 7, 8]).build(cx)?;
    let (texture, repeat) = (four_texels(cx)?, Sampler::nearest().wrap(Wrap::Repeat).build(cx)?);
    let signs = [2, -1, -3, -10].map(i32::cast_unsigned);
    let expected = [[10, 5, 3, 4], [1270, 3, 1, 12700], signs, [10, 3, 0, 5], [1, 5, 0, 0]];
    expect_row(cx, shader, &expected, |draw| {
        draw.set(0, 1, (&texture, &repeat));
        draw.set(0, 2, &other);
    })
    .await
}

async fn wgsl_imports_and_conditions_make_variants(cx: &mut Context) -> Outcome {
    let library = "const K = 10u; @if(LOUD) fn gain() -> u32 { return K * 2; } @else fn gain() -> u32 { return K; }";
    let source = "import package::sound::{gain, K as BASE}; const K = 1u;
        @fragment fn f() -> @location(0) vec4u { return vec4(gain(), BASE, K, package::sound::K); }";
    // The browser's build of the suite is the one without that feature.
    if cfg!(target_arch = "wasm32") {
        let refused = Shader::compile("a.wgsl", source);
        return expect_error(refused, ErrorKind::Shader, &["a.wgsl:1:1", "feature wesl"]);
    }
    for (is_loud, gain) in [(false, 10), (true, 20)] {
        let compiler =
            ShaderCompiler::new().define("LOUD", is_loud).resolver(|_| Ok(library.into()));
        expect_row(cx, compiler.compile("a.wgsl", source)?, &[[gain, 10, 1, 10]], |_| {}).await?;
    }
    Ok(())
}
