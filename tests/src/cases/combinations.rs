//! Every colour format, with every kind of samples, origin, place in a texture and depth.

use crate::kit::*;

cases![each_combination_draws_right_or_is_refused_as_caps_predict];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Samples {
    One,
    Hidden,
    Explicit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Plain,
    Face,
    Layer,
    Level,
}

#[derive(Clone, Copy, Debug)]
struct Combination {
    format: Format,
    samples: Samples,
    origin: Origin,
    place: Place,
    /// The format, and whether it is a texture.
    depth: Option<(Format, bool)>,
}

async fn each_combination_draws_right_or_is_refused_as_caps_predict(cx: &mut Context) -> Outcome {
    let depths = [
        None,
        Some((Format::Depth32F, false)),
        Some((Format::DepthStencil, false)),
        Some((Format::Depth16, true)),
    ];
    let (mut drawn, mut refused) = (0, 0);
    for (turn, &format) in Format::ALL.iter().filter(|format| !format.is_depth()).enumerate() {
        // The rarer formats, which follow this one, each meet one kind of depth, to save time.
        let is_common = format as usize <= Format::Rg11B10F as usize;
        let depths = if is_common { &depths } else { &depths[turn % 4..][..1] };
        let (pipeline, mut checks) = (painter(cx, format)?, Vec::new());
        let mut frame = cx.frame();
        for samples in [Samples::One, Samples::Hidden, Samples::Explicit] {
            for origin in [Origin::Top, Origin::Bottom, Origin::Native] {
                for place in [Place::Plain, Place::Face, Place::Layer, Place::Level] {
                    for &depth in depths {
                        let combination = Combination { format, samples, origin, place, depth };
                        let during = |stop: Stop| stop.during(format!("{combination:?}"));
                        let built = combination.build(&frame);
                        if let Some(kind) = combination.predicted_error(frame.caps()) {
                            expect_error(built, kind, &[]).map_err(during)?;
                            refused += 1;
                            continue;
                        }
                        let target = built.map_err(|error| during(error.into()))?;
                        draw_corner(&mut frame, &target, &pipeline)?;
                        checks.push((combination, target.row_order(), frame.read(&target)));
                    }
                }
            }
        }
        frame.submit()?;
        for (combination, row_order, readback) in checks {
            assert_eq!(readback.await?.bytes(), combination.expected(row_order), "{combination:?}");
            drawn += 1;
        }
    }
    assert!(drawn > 1500 && refused > 1500, "{drawn} drawn and {refused} refused");
    Ok(())
}

/// Draws the rectangle that the uniforms give, with 1 in its first channel and 0 in the others.
fn painter(cx: &Context, format: Format) -> Result<Pipeline> {
    let vector = match format.scalar() {
        Scalar::Float => "vec4f",
        Scalar::Uint => "vec4u",
        Scalar::Sint => "vec4i",
    };
    let source = format!(
        "var<immediate> place: vec4f;
        @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
            return vec4f(place.xy + vec2f(f32(i & 1), f32(i >> 1)), place.z, 1);
        }}
        @fragment fn one() -> @location(0) {vector} {{ return {vector}(1, 0, 0, 0); }}"
    );
    Pipeline::builder(&shader(&source)?)
        .topology(Topology::TriangleStrip)
        .depth(Depth::write(Compare::Less))
        .build(cx)
}

/// The top left pixel in front of the cleared depth, and the top right behind it.
fn draw_corner(frame: &mut Frame<'_>, target: &RenderTarget, pipeline: &Pipeline) -> Outcome {
    let mut pass = clearing(target, ZERO)?;
    pass.set_clear_depth(0.5)?;
    frame.run(&pass, |draw| {
        draw.pipeline(pipeline);
        for place in [[-1.0f32, 0.0, 0.25, 0.0], [0.0, 0.0, 0.75, 0.0]] {
            draw.uniforms(&place);
            draw.draw(0..4);
        }
    });
    Ok(())
}

impl Combination {
    fn build(&self, device: &Device) -> Result<RenderTarget> {
        let sized = |side| Texture::sized(side, side).format(self.format);
        let (texture_options, options) = match self.place {
            Place::Plain => (sized(2), RenderTarget::builder()),
            Place::Face => (sized(2).cube(), RenderTarget::builder().face(CubeFace::NegY)),
            Place::Layer => (sized(2).array(3), RenderTarget::builder().layer(1)),
            Place::Level => (sized(4).mipmaps(), RenderTarget::builder().mip_level(1)),
        };
        let (texture, multisampled);
        let mut options = options.origin(self.origin).depth(self.depth.is_some());
        if let Some((format, is_texture)) = self.depth {
            options = options.depth_format(format).depth_texture(is_texture);
        }
        texture = texture_options.build(device)?;
        match self.samples {
            Samples::One => options.color_buffer(&texture),
            Samples::Hidden => options.color_buffer(&texture).samples(4),
            Samples::Explicit => {
                multisampled = sized(2).samples(4).build(device)?;
                options.color_buffer(&multisampled).resolve_buffer(0, &texture)
            }
        }
        .build(device)
    }

    fn predicted_error(&self, caps: &Caps) -> Option<ErrorKind> {
        let (can, explicit) = (caps.format(self.format), self.samples == Samples::Explicit);
        let multisampled = self.samples != Samples::One;
        // Compressed textures but ASTC are whole blocks of 4x4, which only those with levels are here.
        let is_whole =
            self.format.astc_index().is_some() || (self.place == Place::Level && !explicit);
        let partial_block = self.format.is_compressed() && !is_whole;
        let reasons = [
            (!can.sampleable, ErrorKind::Format),
            (partial_block, ErrorKind::Size),
            (
                explicit && !caps.has(Capability::MultisampledTextures),
                ErrorKind::Unsupported(Capability::MultisampledTextures),
            ),
            (explicit && can.sample_counts <= 1, ErrorKind::Samples),
            (explicit && self.place == Place::Level, ErrorKind::OutOfRange),
            (!can.renderable, ErrorKind::Format),
            (multisampled && can.sample_counts == 1, ErrorKind::Samples),
            (
                multisampled && (self.format.is_integer() || self.format == Format::R32F),
                ErrorKind::Format,
            ),
        ];
        reasons.into_iter().find(|(applies, _)| *applies).map(|(_, kind)| kind)
    }

    fn expected(&self, row_order: RowOrder) -> Vec<u8> {
        use Format::*;
        let one: &[u8] = match self.format {
            format if format.is_integer() => &[1],
            R16F | Rg16F | Rgba16F => &[0, 0x3C],
            R32F | Rg32F | Rgba32F => &[0, 0, 0x80, 0x3F],
            Rgb10A2 => &[0xFF, 3],
            Rg11B10F => &[0xC0, 3],
            R8Snorm | Rg8Snorm | Rgba8Snorm => &[0x7F],
            R16 | Rg16 | Rgba16 => &[0xFF, 0xFF],
            R16Snorm | Rg16Snorm | Rgba16Snorm => &[0xFF, 0x7F],
            Bgra8 | Bgra8Srgb => &[0, 0, 255],
            Rgb9E5 => &[0, 1, 0, 0x80],
            _ => &[255],
        };
        let texel = self.format.block_bytes() as usize;
        let mut bytes = vec![0; texel * 4];
        let top = if row_order == RowOrder::TopFirst { 0 } else { 2 };
        for column in 0..if self.depth.is_some() { 1 } else { 2 } {
            bytes[(top + column) * texel..][..one.len()].copy_from_slice(one);
        }
        bytes
    }
}
