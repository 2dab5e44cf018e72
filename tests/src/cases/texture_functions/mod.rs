//! Every texture function of WGSL and GLSL, on every kind of texture, with every optional argument.
//!
//! Each kind gets one shader, of all the table's calls that exist for it.

mod kinds;
mod table;

use super::translation::{expect_row, wgsl};
use crate::kit::*;
use kinds::{Class, Kind, Shape};
use table::{Answer, GLSL, OFFSETS, Row, WGSL};

cases![
    wgsl_functions_work_on_every_kind_of_texture,
    glsl_functions_work_on_every_kind_of_texture,
    all_functions_work_on_cube_arrays,
    cube_arrays_compare_at_any_level,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Language {
    Wgsl,
    Glsl,
}

async fn wgsl_functions_work_on_every_kind_of_texture(cx: &mut Context) -> Outcome {
    check_kinds(cx, Language::Wgsl).await
}

async fn glsl_functions_work_on_every_kind_of_texture(cx: &mut Context) -> Outcome {
    check_kinds(cx, Language::Glsl).await
}

async fn check_kinds(cx: &mut Context, language: Language) -> Outcome {
    use {Class::*, Shape::*};
    // GLSL reads depth as it does floats, and only it has arrays and comparisons in 1D.
    let own: &[(Shape, bool, &[Class])] = match language {
        Language::Wgsl => {
            &[(Plane, false, &[Depth]), (Plane, true, &[Depth]), (Cube, false, &[Depth])]
        }
        Language::Glsl => &[(Line, false, &[Shadow]), (Line, true, &[Float, Shadow])],
    };
    let common: [(Shape, bool, &[Class]); 5] = [
        (Line, false, &[Float, Uint]),
        (Plane, false, &[Float, Uint, Sint, Shadow]),
        (Plane, true, &[Float, Uint, Shadow]),
        (Volume, false, &[Float, Sint]),
        (Cube, false, &[Float, Uint, Shadow]),
    ];
    let mut faults = Vec::new();
    for &(shape, arrayed, classes) in common.iter().chain(own) {
        for &class in classes {
            match check(cx, language, Kind { shape, arrayed, class }, |_| true).await {
                Err(Stop::Failed(why)) => faults.push(why),
                other => other?,
            }
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(Stop::Failed(faults.join("\n"))) }
}

/// Whether a comparison chooses its level in any way but from its neighbours.
fn chooses_level(call: &str) -> bool {
    ["textureSampleCompareLevel", "textureLod", "texture(t, AT, 1"]
        .iter()
        .any(|it| call.starts_with(it))
}

async fn all_functions_work_on_cube_arrays(cx: &mut Context) -> Outcome {
    use {Class::*, Language::*};
    for (language, classes) in [(Wgsl, [Float, Depth, Shadow]), (Glsl, [Float, Uint, Shadow])] {
        for class in classes {
            let kind = Kind { shape: Shape::Cube, arrayed: true, class };
            check(cx, language, kind, |call| class != Shadow || !chooses_level(call)).await?;
        }
    }
    Ok(())
}

async fn cube_arrays_compare_at_any_level(cx: &mut Context) -> Outcome {
    let kind = Kind { shape: Shape::Cube, arrayed: true, class: Class::Shadow };
    check(cx, Language::Wgsl, kind, chooses_level).await?;

    // Only this way do gradients get there: a texture that is chosen per pixel is read through them.
    let globals = "enable wgpu_binding_array;
        @group(0) @binding(0) var all: binding_array<texture_depth_cube_array, 2>;
        @group(0) @binding(1) var s: sampler_comparison;";
    let body = "let p = vec2(0.3, 0.55) + 0.125 * floor(at.xy);
        let to = vec3(2 * p.x - 1, 1 - 2 * p.y, 1);
        let below = textureSampleCompare(all[x], s, to, 1, (0x1a42 - 0.5) / 0x4000);
        let above = textureSampleCompare(all[x], s, to, 1, (0x1a42 + 0.5) / 0x4000);
        return vec4(u32(below), u32(above), 0, 0);";
    let (texture, sampler) =
        (kind.texture(cx)?, Sampler::nearest().compare(Compare::Less).build(cx)?);
    expect_row(cx, wgsl(globals, body)?, &[[1, 0, 0, 0]], |draw| {
        draw.set(0, 0, &[texture.clone(), texture.clone()][..]);
        draw.set(0, 1, &sampler);
    })
    .await?;
    check(cx, Language::Glsl, kind, chooses_level).await
}

/// The addresses or numbers that a call gives.
fn expected(kind: Kind, answer: Answer) -> Vec<u32> {
    const GATHERED: [i32; 4] = [0x10, 0x11, 1, 0];
    let around = |plain, steps: [i32; 4]| steps.map(|it| kind.address(plain).strict_add_signed(it));
    match answer {
        Answer::Texel(plain) => vec![kind.address(plain)],
        Answer::Gathered(plain) => around(plain, GATHERED).into(),
        Answer::Greens(plain) => around(plain + 0x8000, GATHERED).into(),
        Answer::Around(plain, steps) => around(plain, steps).into(),
        Answer::Number(number) => vec![number],
    }
}

/// Statements that leave a call's answer in `all[index]`.
///
/// A comparison is tried just below and just above each depth that it should find. The depths that
/// lie between such a pair are summed, so a wrong texel gives 0 or another's address.
fn statements(language: Language, kind: Kind, index: usize, &(call, _, answer): &Row) -> String {
    let spelled = kind.spell(call, language == Language::Glsl).replace("OFFSETS", OFFSETS);
    let (vec4, all) =
        (if language == Language::Glsl { "vec4" } else { "vec4f" }, format!("all[{index}]"));
    if kind.class != Class::Shadow || matches!(answer, Answer::Number(_)) {
        let scale = kind.class == Class::Depth && !matches!(answer, Answer::Number(_));
        return format!(
            "{all} = {vec4}(vec4({spelled})) * {:?};\n",
            if scale { 16384.0 } else { 1.0 }
        );
    }
    let addresses = expected(kind, answer);
    let (count, listed) = (addresses.len(), addresses.iter().cycle().take(4).map(u32::to_string));
    let head = if language == Language::Glsl { "int" } else { "var" };
    format!(
        "for ({head} i = 0; i < 2 * {count}; i++) {{
            address = {vec4}({})[i / 2]; side = {vec4}(1, -1, 0, 0)[i % 2];
            r = (address - 0.5 * side) / 16384.0;
            {all} += side * address * {vec4}({spelled});
        }}\n",
        listed.collect::<Vec<_>>().join(", ")
    )
}

fn source(language: Language, kind: Kind, rows: &[&Row]) -> Result<Shader> {
    let body: String =
        rows.iter().enumerate().map(|(at, row)| statements(language, kind, at, row)).collect();
    let count = rows.len();
    if language == Language::Glsl {
        let source = format!(
            "#version 450
            #extension GL_EXT_texture_shadow_lod : require
            layout(binding = 0) uniform {} t;
            layout(location = 0) out uvec4 o;
            void main() {{
                vec2 p = vec2(0.3, 0.55) + 0.125 * floor(mod(gl_FragCoord.xy, 2.0));
                vec4 all[{count}]; float r, address, side;
                for (int i = 0; i < {count}; i++) all[i] = vec4(0);
                {body}
                o = uvec4(round(all[int(gl_FragCoord.x) / 2]));
            }}",
            kind.glsl_type()
        );
        return shader_file("table.frag", &source);
    }
    let sampler = if kind.class == Class::Shadow { "sampler_comparison" } else { "sampler" };
    shader(&format!(
        "alias ivec2 = vec2i; alias ivec3 = vec3i;
        @group(0) @binding(0) var t: {};
        @group(0) @binding(1) var s: {sampler};
        @fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec4u {{
            let p = vec2(0.3, 0.55) + 0.125 * floor(at.xy % 2);
            var all: array<vec4f, {count}>; var r: f32; var address: f32; var side: f32;
            {body}
            return vec4u(round(all[u32(at.x) / 2]));
        }}",
        kind.wgsl_type()
    ))
}

/// Each call gets a block of 2x2 pixels, whose first reads at the table's place.
async fn check(
    cx: &mut Context,
    language: Language,
    kind: Kind,
    wanted: impl Fn(&str) -> bool,
) -> Outcome {
    let table = if language == Language::Glsl { GLSL } else { WGSL };
    let rows: Vec<_> =
        table.iter().filter(|(call, exists, _)| exists(kind) && wanted(call)).collect();
    let texture = kind.texture(cx)?;
    let pipeline = source(language, kind, &rows).map(|shader| Pipeline::quad(&shader).build(cx));
    let pipeline =
        pipeline.map_err(|why| Stop::from(why).during(format!("{language:?} {kind:?}")))?;
    let pipeline = match kind.shape == Shape::Cube && kind.arrayed && kind.class == Class::Shadow {
        true if chooses_level(rows[0].0) => cx.require(Capability::CubeArrayShadowLod, pipeline)?,
        _ => pipeline?,
    };
    let mut sampler = Sampler::nearest().wrap(Wrap::Repeat);
    if kind.class == Class::Shadow {
        sampler = sampler.compare(Compare::Less);
    }
    let sampler = sampler.build(cx)?;
    let target =
        RenderTarget::sized(2 * rows.len() as u32, 2).format(Format::Rgba32Uint).build(cx)?;
    RenderPass::new(&target).render(cx, |draw| {
        draw.pipeline(&pipeline);
        if language == Language::Glsl {
            draw.set(0, 0, (&texture, &sampler));
        } else {
            draw.set(0, 0, &texture);
            draw.set(0, 1, &sampler);
        }
        draw.quad(&pipeline);
    })?;
    let pixels: Vec<[u32; 4]> = cx.read(&target).await?.to_vec();
    let wrong =
        rows.iter().zip(pixels.iter().step_by(2)).filter_map(|(&&(call, _, answer), got)| {
            let expected = expected(kind, answer);
            let got = &got[..expected.len()];
            (got != expected).then(|| format!("\n{call}: got {got:04x?}, expected {expected:04x?}"))
        });
    match wrong.collect::<String>() {
        wrong if wrong.is_empty() => Ok(()),
        wrong => Err(Stop::fail(format_args!("{language:?} {kind:?}:{wrong}"))),
    }
}
