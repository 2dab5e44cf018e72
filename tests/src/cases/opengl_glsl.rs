//! GLSL as it is written for WebGL and OpenGL, with no numbers for bindings or locations.

use crate::kit::*;

cases![
    linked_stages_match_by_name,
    stages_compiled_apart_work_or_are_told_to_link,
    a_webgl_1_shader_draws,
];

const VERTEX: &str = "
    in vec2 corner; in float shade;
    uniform vec2 shift; uniform float gain;
    out vec2 uv; out vec3 unread; out float light;
    void main() {
        uv = corner; light = shade * gain;
        gl_Position = vec4(corner.x + shift.x + float(gl_InstanceID), shift.y - corner.y, 0.0, 1.0);
    }";
const FRAGMENT: &str = "
    precision mediump float;
    in float light; in vec2 uv;
    uniform vec3 tint; uniform float gain; uniform sampler2D sampler;
    out vec4 color;
    void main() { color = vec4(texture(sampler, uv).rgb * tint * light * gain, 1.0); }";

/// Draws two squares side by side in the top half, each with the whole of a 2x2 texture.
async fn squares(
    cx: &mut Context,
    [vertex, fragment]: &[Shader; 2],
    uniforms: &[f32],
) -> Outcome<Pixels> {
    let options = Pipeline::builder(vertex).fragment(fragment).topology(Topology::TriangleStrip);
    let pipeline = options.vertices(&[VertexFormat::Float2, VertexFormat::Float]).build(cx)?;
    let corners = [[0.0_f32, 0.0, 0.25], [0.0, 1.0, 0.25], [1.0, 0.0, 0.25], [1.0, 1.0, 0.25]];
    let (corners, nearest) = (Buffer::vertices(&corners).build(cx)?, Sampler::nearest().build(cx)?);
    let image = Texture::sized(2, 2).data(&grid("RG GW")).build(cx)?;
    let target = RenderTarget::sized(4, 4).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.pipeline(&pipeline);
        draw.vertex_buffer(0, &corners);
        draw.uniform_bytes(bytemuck::cast_slice(uniforms));
        draw.set(0, 0, (&image, &nearest));
        draw.draw_instanced(0..4, 2);
    });
    Ok(drawn.await?.upright())
}

async fn linked_stages_match_by_name(cx: &mut Context) -> Outcome {
    for version in ["300 es", "330 core"] {
        let [vertex, fragment] = [VERTEX, FRAGMENT].map(|it| format!("#version {version}{it}"));
        let (shift, gain, tint) = ([-1.0, 1.0], [2.0, 0.0], [1.0, 1.0, 0.0]);
        let drawn =
            squares(cx, &linked(&vertex, &fragment)?, &[&shift[..], &gain, &tint].concat()).await?;
        drawn.expect(&grid("RGRG GYGY .... ....")).round(version)?;
    }
    Ok(())
}

async fn stages_compiled_apart_work_or_are_told_to_link(cx: &mut Context) -> Outcome {
    let apart = |vertex: &str, fragment: &str| {
        let compile = |name, text| shader_file(name, &format!("#version 300 es{text}"));
        Result::<_>::Ok([compile("a.vert", vertex)?, compile("a.frag", fragment)?])
    };
    let vertex = VERTEX.replace("out vec3 unread;", "");
    let fragment =
        FRAGMENT.replace("uniform vec3 tint;", "const vec3 tint = vec3(1); uniform vec2 shift;");
    let drawn = squares(cx, &apart(&vertex, &fragment)?, &[-1.0, 1.0, 2.0]).await?;
    drawn.expect(&grid("RGRG GWGW .... ...."))?;

    let lifted = vertex.replace("shade * gain;", "texture(heights, uv).r * shade;");
    for (vertex, fragment, name) in [
        (VERTEX, fragment.as_str(), "\"uv\""),
        (&vertex, FRAGMENT, "\"tint\""),
        (&format!("\nuniform sampler2D heights;{lifted}"), &fragment, "\"sampler\""),
    ] {
        let [vertex, fragment] = apart(vertex, fragment)?;
        let options = Pipeline::builder(&vertex).fragment(&fragment);
        let options = options.vertices(&[VertexFormat::Float2, VertexFormat::Float]);
        expect_error(options.build(cx), ErrorKind::Shader, &[name, "link"])?;
    }
    Ok(())
}

async fn a_webgl_1_shader_draws(cx: &mut Context) -> Outcome {
    let vertex = "#version 100
        attribute vec2 corner; attribute float shade; uniform vec2 shift; varying vec2 uv;
        void main() { uv = corner; gl_Position = vec4(shift + vec2(1, -4.0 * shade) * corner, 0, 1); }";
    let fragment = "#version 100
        #ifdef GL_ES
        precision mediump float; uniform sampler2D texture;
        #endif
        varying vec2 uv;
        void main() { gl_FragColor = texture2D(texture, uv); }";
    squares(cx, &linked(vertex, fragment)?, &[0.0, 0.0]).await?.expect(&grid(".... .... ..RG ..GW"))
}
