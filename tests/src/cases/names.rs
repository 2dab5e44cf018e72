//! Binding resources by their names in the shader.

use crate::kit::*;

cases![
    a_name_follows_each_pipelines_numbers,
    numbers_replace_a_name_that_has_taken_effect,
    names_end_with_their_pass_list_or_reset,
    a_combined_sampler_has_one_name,
    names_that_no_shader_uses_are_refused,
    named_bindings_are_of_one_group,
];

fn texel(cx: &Context, ink: Rgba) -> Result<Texture> {
    Texture::sized(1, 1).data(&[ink]).build(cx)
}

/// Adds up the first texels of the textures with these names, groups and bindings.
fn sum_shader(textures: &[(&str, u32, u32)]) -> Result<Shader> {
    let (mut declarations, mut sum) = (String::new(), String::new());
    for (name, group, binding) in textures {
        declarations +=
            &format!("@group({group}) @binding({binding}) var {name}: texture_2d<f32>;");
        sum += &format!("+ textureLoad({name}, vec2(0), 0)");
    }
    shader(&format!(
        "{declarations} @fragment fn f() -> @location(0) vec4f {{ return vec4f() {sum}; }}"
    ))
}

fn sum(cx: &Context, textures: &[(&str, u32, u32)]) -> Result<Pipeline> {
    Pipeline::quad(&sum_shader(textures)?).build(cx)
}

fn pixel(draw: &mut Draw<'_>, x: i32, quad: &Pipeline) {
    draw.viewport(Rect::new(x, 0, 1, 1));
    draw.quad(quad);
}

async fn a_name_follows_each_pipelines_numbers(cx: &mut Context) -> Outcome {
    let (red, green, blue) = (texel(cx, RED)?, texel(cx, GREEN)?, texel(cx, BLUE)?);
    let (first, second) = (sum(cx, &[("a", 0, 0)])?, sum(cx, &[("b", 0, 0)])?);
    let both = sum(cx, &[("a", 2, 63), ("b", 0, 1)])?;
    let calls = |draw: &mut Draw<'_>| {
        draw.set_named("a", &red);
        draw.set_named("b", &green);
        for (x, quad) in (0..).zip([&first, &second, &first, &both]) {
            pixel(draw, x, quad);
        }
        draw.set_named("a", &blue);
        for (x, quad) in (4..).zip([&both, &second, &first]) {
            pixel(draw, x, quad);
        }
    };
    let (target, list) = (RenderTarget::sized(7, 1).build(cx)?, DrawList::record(calls));
    picture(cx, &target, calls).await?.expect(&grid("RGRYCGB"))?;
    picture(cx, &target, |draw| draw.list(&list)).await?.expect(&grid("RGRYCGB"))
}

async fn numbers_replace_a_name_that_has_taken_effect(cx: &mut Context) -> Outcome {
    let (red, green, blue) = (texel(cx, RED)?, texel(cx, GREEN)?, texel(cx, BLUE)?);
    let shader = sum_shader(&[("a", 1, 2)])?;
    let material = Bindings::named(&shader).set("a", &blue).build(cx)?;
    let (plain, other) =
        (Pipeline::quad(&shader).build(cx)?, sum(cx, &[("b", 1, 2), ("a", 1, 3)])?);
    let target = RenderTarget::sized(5, 1).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.set_named("a", &red);
        pixel(draw, 0, &plain);
        draw.bind(&material);
        pixel(draw, 1, &plain);
        draw.set(1, 2, &green);
        pixel(draw, 2, &plain);
        // It is meant for the next pipeline, and leaves the last one's binding alone.
        draw.set_named("a", &blue);
        pixel(draw, 3, &other);
        pixel(draw, 4, &plain);
    });
    drawn.await?.expect(&grid("RBGCB"))
}

async fn names_end_with_their_pass_list_or_reset(cx: &mut Context) -> Outcome {
    let (quad, target) = (sum(cx, &[("a", 0, 0)])?, RenderTarget::sized(1, 1).build(cx)?);
    let before = cx.texture_memory_bytes();
    let red = texel(cx, RED)?;
    let mut pass = QuadPass::new(&quad);
    pass.set_named("a", &red)?;
    Node::on(&target, pass)?.render(cx, &mut ())?;
    cx.read(&target).await?.expect(&[RED])?;

    let (sets, draws) = (
        DrawList::record(|draw| draw.set_named("a", &red)),
        DrawList::record(|draw| draw.quad(&quad)),
    );
    let mistakes: [Calls<'_>; 4] = [
        &|draw| draw.quad(&quad),
        &|draw| _ = (draw.set_named("a", &red), draw.reset(), draw.quad(&quad)),
        &|draw| _ = (draw.set_named("a", &red), draw.list(&draws)),
        &|draw| _ = (draw.list(&sets), draw.quad(&quad)),
    ];
    for (round, calls) in mistakes.into_iter().enumerate() {
        let drawn = RenderPass::new(&target).render(cx, calls);
        expect_error(drawn, ErrorKind::MissingBinding, &["\"a\""]).round(round)?;
    }
    RenderPass::new(&target).render(cx, |draw| draw.set_named("a", &red))?;
    drop((sets, red));
    assert_eq!(cx.texture_memory_bytes(), before);
    Ok(())
}

async fn a_combined_sampler_has_one_name(cx: &mut Context) -> Outcome {
    let source = "#version 300 es
        uniform highp sampler2D image;
        out highp vec4 color;
        void main() { color = texture(image, vec2(0)); }";
    let shader = shader_file("case.frag", source)?;
    let (quad, target) = (Pipeline::quad(&shader).build(cx)?, RenderTarget::sized(2, 1).build(cx)?);
    let (red, green, sampler) = (texel(cx, RED)?, texel(cx, GREEN)?, Sampler::nearest().build(cx)?);
    let bindings = Bindings::named(&shader).set("image", (&red, &sampler)).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.bind(&bindings);
        pixel(draw, 0, &quad);
        draw.set_named("image", (&green, &sampler));
        pixel(draw, 1, &quad);
    });
    drawn.await?.expect(&grid("RG"))
}

async fn names_that_no_shader_uses_are_refused(cx: &mut Context) -> Outcome {
    let (red, target) = (texel(cx, RED)?, RenderTarget::sized(1, 1).build(cx)?);
    let (quad, _culled) = (sum(cx, &[("albedo", 0, 0)])?, sum(cx, &[("shadows", 0, 0)])?);
    let mut with = |name| {
        RenderPass::new(&target).render(cx, |draw| {
            draw.set_named("albedo", &red);
            draw.quad(&quad);
            draw.set_named(name, &red);
            draw.quad(&quad);
        })
    };
    with("shadows")?;
    let words = ["draw 1", "names.rs", "\"albdeo\"", "[\"albedo\"]"];
    expect_error(with("albdeo"), ErrorKind::Binding, &words)?;
    expect_error(with(""), ErrorKind::Binding, &["named \"\""])?;
    let foreign = texel(&cx.another(|device| device)?, RED)?;
    let drawn = RenderPass::new(&target).render(cx, |draw| {
        draw.set_named("albedo", &foreign);
        draw.quad(&quad);
    });
    expect_error(drawn, ErrorKind::WrongDevice, &[])
}

async fn named_bindings_are_of_one_group(cx: &mut Context) -> Outcome {
    let (shader, red) = (sum_shader(&[("a", 0, 0), ("b", 1, 0)])?, texel(cx, RED)?);
    let named = || Bindings::named(&shader);
    let words = ["case.wgsl", "\"c\"", "[\"a\", \"b\"]"];
    expect_error(named().set("c", &red).build(cx), ErrorKind::Binding, &words)?;
    let words = ["\"a\" is in group 0", "\"b\" in group 1"];
    expect_error(named().set("a", &red).set("b", &red).build(cx), ErrorKind::Binding, &words)?;
    expect_error(named().build(cx), ErrorKind::Invalid, &["no group"])
}
