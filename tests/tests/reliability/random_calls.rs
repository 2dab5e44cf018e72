//! Random calls, valid and not, made alike on both backends. Each gives Ok or a typed error, the
//! same on both. `UPRIGHT_CALLS` and `UPRIGHT_SEED` set how many and which.

use crate::support::*;
use upright_conformance::kit::*;

/// Calls in one session. Each session has its own devices and seed, so that it can be run alone.
const SESSION: u64 = 10_000;
/// The most handles of one kind that are kept.
const KEPT: usize = 6;

const SHADERS: [&str; 5] = [
    "@vertex fn v(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f { return vec4f(f32(i % 2), f32(i % 3), 0.5, 1); }
     @fragment fn f() -> @location(0) vec4f { return vec4f(0.5); }",
    "var<immediate> tint: vec4f;
     @vertex fn v(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0.5, 1); }
     @fragment fn f() -> @location(0) vec4f { return tint; }",
    "@group(0) @binding(0) var picture: texture_2d<f32>;
     @group(0) @binding(1) var filtering: sampler;
     @fragment fn f(@location(0) uv: vec2f) -> @location(0) vec4f { return textureSample(picture, filtering, uv); }",
    "@group(0) @binding(0) var<uniform> numbers: array<vec4u, 2>;
     @fragment fn f() -> @location(0) vec4u { return numbers[numbers[0].x]; }",
    "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
     @compute @workgroup_size(2) fn c(@builtin(global_invocation_id) id: vec3u) { words[id.x + words[0]] = id.x % 4; }",
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, values: &[T]) -> T {
        values[self.below(values.len())].clone()
    }

    fn some<T: Clone>(&mut self, values: &[T]) -> Option<T> {
        (!values.is_empty()).then(|| self.pick(values))
    }

    /// Mostly one of the usual numbers, and now and then one that no device allows.
    fn number(&mut self, usual: &[u32]) -> u32 {
        if self.one_in(24) {
            self.pick(&[0, 3, 1 << 31, u32::MAX - 1, u32::MAX])
        } else {
            self.pick(usual)
        }
    }

    fn side(&mut self) -> u32 {
        self.number(&[4, 4, 4, 4, 8, 1])
    }

    fn float(&mut self) -> f32 {
        if self.one_in(24) {
            self.pick(&[f32::NAN, f32::INFINITY, -1.0, 1e30])
        } else {
            self.pick(&[0.0, 1.0, 1.0, 0.5])
        }
    }

    fn color(&mut self) -> Color {
        [self.float(), 0.0, 1.0, 1.0].into()
    }

    fn rect(&mut self) -> Rect {
        Rect::new(
            self.number(&[0, 1]) as i32,
            self.number(&[0, 1]) as i32,
            self.number(&[1, 2]),
            self.number(&[1, 3]),
        )
    }

    fn keep<T>(&mut self, kept: &mut Vec<T>, made: Result<T>) -> Result<()> {
        let made = made?;
        if kept.len() == KEPT {
            kept.swap_remove(self.below(KEPT));
        }
        kept.push(made);
        Ok(())
    }
}

/// One backend's side of a session.
struct Player {
    dice: Dice,
    /// Those that both backends treat alike.
    formats: Vec<Format>,
    calls: u64,
    outcomes: Vec<Result<()>>,
    textures: Vec<Texture>,
    targets: Vec<RenderTarget>,
    buffers: Vec<Buffer>,
    samplers: Vec<Sampler>,
    pipelines: Vec<Pipeline>,
    kernels: Vec<ComputePipeline>,
    bindings: Vec<Bindings>,
    lists: Vec<DrawList>,
}

impl Player {
    fn play(&mut self, device: &mut Device, calls: u64) {
        self.targets.push(device.back_buffer());
        while self.calls < calls {
            let outcome =
                if self.dice.one_in(2) { self.outside_passes(device) } else { self.frame(device) };
            self.outcomes.push(outcome);
        }
    }

    fn format(&mut self) -> Format {
        if self.dice.one_in(3) { self.dice.pick(&self.formats) } else { Format::Rgba8 }
    }

    fn outside_passes(&mut self, device: &Device) -> Result<()> {
        self.calls += 1;
        let (format, dice) = (self.format(), &mut self.dice);
        match dice.below(20) {
            0..3 => {
                let side = dice.side();
                let mut texture =
                    Texture::sized(side, if dice.one_in(8) { dice.side() } else { side })
                        .format(format);
                texture = match dice.below(13) {
                    6 => texture.cube().array(dice.number(&[1, 2])),
                    7 => texture.color_space_views(),
                    8 => texture.volume(dice.number(&[3])).mipmaps(),
                    0 => texture.cube(),
                    1 => texture.array(dice.number(&[2])),
                    2 => texture.volume(dice.number(&[2])),
                    3 => texture.samples(dice.number(&[4])),
                    4 => texture.levels(dice.number(&[2])),
                    5 => texture.mipmaps().data(&[7u8; 64]),
                    _ => texture,
                };
                let made = match dice.below(8) {
                    0 => texture.build(&device.loader()),
                    1 => {
                        texture.build(device).and_then(|made| made.in_color_space(ColorSpace::Srgb))
                    }
                    _ => texture.build(device),
                };
                dice.keep(&mut self.textures, made)
            }
            3..7 => {
                let target = self.target(format, |options| options.build(device));
                self.dice.keep(&mut self.targets, target)
            }
            7 | 8 => {
                let usage = dice.pick(&[1, 1, 2, 2, 4, 8, 25, 3, 0, 255]);
                let size = dice.number(&[64, 512, 6]);
                dice.keep(
                    &mut self.buffers,
                    Buffer::zeroed(BufferUsage::from_bits_retain(usage), size).build(device),
                )
            }
            9 => {
                let sampler =
                    dice.pick(&[Sampler::linear(), Sampler::nearest()]).lod(0.0..=dice.float());
                let sampler = match dice.below(6) {
                    0 => sampler.compare(Compare::Less),
                    1 => sampler.border(BorderColor::White),
                    _ => sampler,
                };
                dice.keep(&mut self.samplers, sampler.build(device))
            }
            10 => self.pipeline(device),
            11 => {
                let group = self.dice.number(&[0]);
                let made = self.with_resources(|first, second| {
                    Bindings::group(group).set(0, first).set(1, second).build(device)
                });
                made.map_or(Ok(()), |made| self.dice.keep(&mut self.bindings, made))
            }
            12 => {
                let list = DrawList::record(|draw| self.draws(draw));
                self.dice.keep(&mut self.lists, Ok(list))
            }
            13 | 14 => dice
                .some(&self.targets)
                .map_or(Ok(()), |target| target.resize(device, dice.side(), dice.side())),
            15 => dice.some(&self.targets).map_or(Ok(()), |target| {
                match dice.below(4) {
                    0 => target.destroy(),
                    1 => target.set_auto_resolve(dice.one_in(2)),
                    _ => target.set_depth_resolve_mode(
                        dice.pick(&[DepthResolveMode::Max, DepthResolveMode::Sample0]),
                    ),
                }
                Ok(())
            }),
            16 => dice.some(&self.buffers).map_or(Ok(()), |buffer| {
                // Small, aligned values keep indirect calls short, and still reach out of range.
                let word = if buffer.usage().contains(BufferUsage::INDIRECT) { !3 } else { !0 };
                buffer.write(
                    device,
                    dice.number(&[0, 1, 4]) & word,
                    &[dice.pick(&[0u32, 3, 200]), 2, 1][..dice.below(4)],
                )
            }),
            17 => {
                dice.some(&self.textures).map_or(Ok(()), |texture| texture.generate_mipmaps(device))
            }
            _ => dice.some(&self.textures).map_or(Ok(()), |texture| {
                let rect = dice.rect();
                let bytes =
                    texture.format().packed_bytes(rect.width, rect.height, 1).min(99) as usize;
                let part = texture.level(dice.number(&[0, 0, 1])).rect(rect);
                match dice.below(6) {
                    0 => part.write_rows(device, &vec![1u8; bytes], dice.number(&[4, 8])),
                    1 => part.write(&device.loader(), &vec![1u8; bytes]),
                    _ => part.write(device, &vec![1u8; bytes]),
                }
            }),
        }
    }

    fn target<T>(&mut self, format: Format, build: impl FnOnce(RenderTargetBuilder<'_>) -> T) -> T {
        let dice = &mut self.dice;
        let [first, second] = [(); 2].map(|()| dice.some(&self.textures));
        let mut options = match &first {
            Some(texture) if dice.one_in(2) => RenderTarget::builder().color_buffer(texture),
            _ => {
                RenderTarget::sized(dice.side(), dice.side()).format(format).mipmaps(dice.one_in(4))
            }
        };
        for _ in 0..dice.below(4) {
            options = match (dice.below(20), &second) {
                (14 | 15, _) => options.views(dice.number(&[0, 0, 1])..dice.number(&[2])),
                (0, Some(texture)) => options.color_buffer(texture),
                (1, Some(texture)) => options.depth_buffer(texture),
                (2, Some(texture)) => options.resolve_buffer(dice.number(&[0]) as usize, texture),
                (3, Some(texture)) => options.depth_resolve_buffer(texture),
                (4, _) => options.face(dice.pick(&CubeFace::ALL)),
                (5, _) => options.layer(dice.number(&[1])),
                (6, _) => options.mip_level(dice.number(&[0, 1])),
                (7, _) => options.origin(Origin::Bottom),
                (8, _) => options.depth(false),
                (9, _) => options.transient_color(dice.one_in(2)).transient_depth(dice.one_in(2)),
                (10 | 11, _) => options.stencil(true),
                (12 | 13, _) => options.depth_texture(true),
                _ => options.samples(dice.number(&[4])),
            };
        }
        build(options)
    }

    fn pipeline(&mut self, device: &Device) -> Result<()> {
        let (dice, index) = (&mut self.dice, self.calls as usize % SHADERS.len());
        let source = shader(SHADERS[index])?;
        if index == 4 {
            return dice.keep(&mut self.kernels, ComputePipeline::builder(&source).build(device));
        }
        let pipeline = if index < 2 { Pipeline::builder(&source) } else { Pipeline::quad(&source) };
        let pipeline = pipeline.vertices(&[VertexFormat::Float2]);
        let pipeline = match dice.below(8) {
            0 => pipeline.depth(Depth::write(Compare::Less)).depth_bias(dice.float(), 0.0),
            1 => pipeline.stencil(Stencil::new(Compare::Always, StencilOp::Invert)),
            2 => pipeline.blend(Blend::ALPHA),
            3 => pipeline.topology(dice.pick(&[Topology::Points, Topology::LineStrip])),
            4 => pipeline.no_fragment(),
            5 => pipeline.depth_clamp(true),
            6 if dice.one_in(3) => pipeline.constant("tint", dice.float()),
            _ => pipeline,
        };
        dice.keep(&mut self.pipelines, pipeline.build(device))
    }

    /// Mostly something for binding 0 of one of the shaders, and a sampler.
    fn with_resources<T>(
        &mut self,
        bind: impl FnOnce(Resource<'_>, Resource<'_>) -> T,
    ) -> Option<T> {
        let dice = &mut self.dice;
        let (texture, target) = (dice.some(&self.textures)?, dice.some(&self.targets)?);
        let (buffer, sampler) = (dice.some(&self.buffers)?, dice.some(&self.samplers)?);
        let first = match dice.below(8) {
            0 => texture.levels(dice.number(&[0, 1])..dice.number(&[1, 2])).into(),
            1 | 2 => (&texture).into(),
            3 | 4 => (&target).into(),
            5 => buffer.range(dice.number(&[0, 256])..dice.number(&[32, 512])).into(),
            _ => (&buffer).into(),
        };
        Some(bind(first, (&sampler).into()))
    }

    fn draws(&mut self, draw: &mut Draw<'_>) {
        self.dice.some(&self.pipelines).inspect(|pipeline| draw.pipeline(pipeline));
        draw.uniform_bytes(&[0; 32][..self.dice.number(&[16]).min(32) as usize]);
        let with = |usage| self.buffers.iter().find(|buffer| buffer.usage().contains(usage));
        with(BufferUsage::VERTEX).inspect(|buffer| draw.vertex_buffer(0, buffer));
        with(BufferUsage::INDEX).inspect(|buffer| draw.index_buffer(buffer));
        self.with_resources(|first, second| {
            draw.set(0, 0, first);
            draw.set(0, 1, second);
        });
        for _ in 0..self.dice.below(5) {
            self.calls += 1;
            let dice = &mut self.dice;
            let buffer = dice.some(&self.buffers);
            match (dice.below(30), &buffer) {
                (20, _) => {
                    draw.draw_range(0..dice.number(&[3]), dice.number(&[0, 1])..dice.number(&[2]))
                }
                (21, _) => {
                    let base_vertex = dice.number(&[0, 1, 2]) as i32;
                    draw.draw_indexed_range(0..dice.number(&[3]), base_vertex, 1..dice.number(&[2]))
                }
                (22, Some(buffer)) => {
                    draw.draw_indirect_many(buffer, dice.number(&[0]), dice.number(&[0, 2]))
                }
                (23, Some(buffer)) => {
                    let (offset, most) = (dice.number(&[0, 4]), dice.number(&[2]));
                    draw.draw_indexed_indirect_many(
                        buffer,
                        0,
                        DrawCount::Buffer { buffer, offset, most },
                    )
                }
                (24, _) => drop(draw.occlusion_query(|draw| self.draws(draw))),
                (0, _) => draw.viewport(dice.rect()),
                (1, _) => draw.scissor(dice.rect()),
                (2, _) => draw.blend_constant(dice.color()),
                (3, _) => draw.clear_color(dice.color()),
                (4, _) => draw.clear_depth(dice.float()),
                (5, _) => draw.clear_stencil(9),
                (6, _) => draw.reset(),
                (7, _) => _ = dice.some(&self.bindings).inspect(|bindings| draw.bind(bindings)),
                (8 | 9, _) => _ = dice.some(&self.lists).inspect(|list| draw.list(list)),
                (10, Some(buffer)) => {
                    draw.vertex_buffer_at(dice.number(&[0]), buffer, dice.number(&[0, 8, 60]))
                }
                (11, Some(buffer)) => draw.index_buffer(buffer),
                (12, Some(buffer)) => draw.draw_indirect(buffer, dice.number(&[0, 4])),
                (13, Some(buffer)) => draw.draw_indexed_indirect(buffer, dice.number(&[0, 4])),
                (14..17, _) => draw.draw_indexed_instanced(
                    dice.number(&[0])..dice.number(&[3, 6]),
                    dice.number(&[1, 2]),
                ),
                _ => draw
                    .draw_instanced(dice.number(&[0])..dice.number(&[3, 6]), dice.number(&[1, 2])),
            }
        }
    }

    fn copy_region(&mut self, frame: &mut Frame<'_>) {
        let (dice, textures, buffers) = (&mut self.dice, &self.textures, &self.buffers);
        if textures.is_empty() || buffers.is_empty() {
            return;
        }
        let (rect, length) = (dice.rect(), dice.number(&[32, 48]));
        let [from, to] = [(); 2].map(|()| -> CopyPart<'_> {
            let (texture, buffer) =
                (&textures[dice.below(textures.len())], &buffers[dice.below(buffers.len())]);
            let start = dice.number(&[0, 16]);
            let bytes = buffer.range(start..start.wrapping_add(length));
            match dice.below(8) {
                0 | 1 => bytes.into(),
                2 => bytes.row_pitch(dice.number(&[8, 16])).into(),
                3 => texture.into(),
                4 => texture.layer(dice.number(&[0, 1])).rect(rect).into(),
                _ => texture.level(dice.number(&[0, 0, 0, 1])).rect(rect).into(),
            }
        });
        frame.copy(from, to);
    }

    fn frame(&mut self, device: &mut Device) -> Result<()> {
        let (mut frame, mut readbacks) = (device.frame(), Vec::new());
        for _ in 0..1 + self.dice.below(4) {
            self.calls += 1;
            let Some((target, other)) =
                self.dice.some(&self.targets).zip(self.dice.some(&self.targets))
            else {
                break;
            };
            let dice = &mut self.dice;
            let mut outcome = Ok(());
            match dice.below(19) {
                8..10 => self.copy_region(&mut frame),
                10 => {
                    let Some(buffer) = dice.some(&self.buffers) else { break };
                    let part = buffer.range(dice.number(&[0, 4])..dice.number(&[4, 64]));
                    if dice.one_in(2) {
                        frame.clear_buffer(part)
                    } else {
                        drop(frame.read_buffer(part))
                    }
                }
                0 => target.copy(
                    &mut frame,
                    &other,
                    Aspects::from_bits_retain(dice.pick(&[1, 1, 2, 3, 0, 8])),
                ),
                1 => target.resolve(&mut frame),
                2 => readbacks.push(frame.read(target.rect(dice.rect()))),
                3 => readbacks.push(frame.read_depth(&target)),
                4 => readbacks.extend(
                    dice.some(&self.textures)
                        .map(|texture| frame.read(texture.level(dice.number(&[0, 1])))),
                ),
                5 => outcome = self.outside_passes(&frame),
                6 => {
                    let local = self.target(Format::Rgba8, |options| frame.local(options));
                    outcome = self.dice.keep(&mut self.targets, local);
                }
                7 => frame.compute("kernel", |compute| {
                    dice.some(&self.kernels).inspect(|kernel| compute.pipeline(kernel));
                    let Some(buffer) = self
                        .buffers
                        .iter()
                        .find(|buffer| buffer.usage().contains(BufferUsage::STORAGE))
                    else {
                        return;
                    };
                    compute.set(0, 0, buffer);
                    if dice.one_in(2) {
                        compute.dispatch(dice.number(&[1, 2]), 1, 1)
                    } else {
                        compute.dispatch_indirect(buffer, dice.number(&[0]))
                    }
                }),
                _ => {
                    let mut pass = RenderPass::new(&target);
                    for _ in 0..dice.below(4) {
                        match dice.below(9) {
                            0 => outcome = pass.set_clear_depth(dice.float()),
                            1 => outcome = pass.set_render_target(&other),
                            2 => {
                                outcome = pass
                                    .set_store_color_at(dice.number(&[0]) as usize, dice.one_in(2))
                            }
                            3 => pass.set_store_depth(dice.one_in(2)),
                            4 => pass.set_store_stencil(true),
                            5 => pass.set_resolve_color(false),
                            _ => outcome = pass.set_clear_color(dice.color()),
                        }
                    }
                    frame.run(&pass, |draw| self.draws(draw));
                }
            }
            self.outcomes.push(outcome);
        }
        let kept = (!self.dice.one_in(16)).then_some(frame);
        let submitted = kept.map_or(Ok(()), |frame| frame.submit());
        self.outcomes.extend(readbacks.into_iter().map(|readback| readback.wait().map(drop)));
        submitted
    }
}

/// How many outcomes there were, and how many were errors.
fn session(seed: u64, calls: u64) -> Outcome<[usize; 2]> {
    let mut devices = [open(BACKENDS[0])?, open(BACKENDS[1])?];
    let alike =
        |format: &Format| devices[0].caps().format(*format) == devices[1].caps().format(*format);
    let formats: Vec<_> = Format::ALL.iter().copied().filter(alike).collect();
    assert!(formats.len() >= 10, "only {formats:?} are alike");
    let mut logs = Vec::new();
    for device in &mut devices {
        let mut player = Player {
            dice: Dice(seed),
            formats: formats.clone(),
            calls: 0,
            outcomes: Vec::new(),
            textures: Vec::new(),
            targets: Vec::new(),
            buffers: Vec::new(),
            samplers: Vec::new(),
            pipelines: Vec::new(),
            kernels: Vec::new(),
            bindings: Vec::new(),
            lists: Vec::new(),
        };
        player.play(device, calls);
        expect_healthy(device)?;
        logs.push(player.outcomes);
    }
    let kind = |outcome: &Result<()>| outcome.as_ref().err().map(Error::kind);
    for (index, (vulkan, gl)) in logs[0].iter().zip(&logs[1]).enumerate() {
        assert_eq!(kind(vulkan), kind(gl), "outcome {index}: {vulkan:?} on Vulkan, {gl:?} on GL");
        assert!(
            !matches!(kind(vulkan), Some(ErrorKind::Driver | ErrorKind::DeviceLost)),
            "{vulkan:?}"
        );
    }
    Ok([logs[0].len(), logs[0].iter().filter(|outcome| outcome.is_err()).count()])
}

#[test]
fn each_call_gives_the_same_typed_result_on_both_backends() -> Outcome {
    let (calls, first_seed) = (setting("UPRIGHT_CALLS", 2 * SESSION), setting("UPRIGHT_SEED", 1));
    for seed in (first_seed..).take(calls.div_ceil(SESSION) as usize) {
        println!("seed {seed}");
        let [outcomes, errors] = session(seed, SESSION)?;
        println!("{errors} errors in {outcomes} outcomes");
        assert!((outcomes / 10..outcomes * 7 / 10).contains(&errors));
    }
    Ok(())
}
