//! A frame's operations in wgpu.

use super::assets::{Assets, Cursor, Uniforms};
use super::device::{Style, Wgpu, rows, square, texels_at};
use super::resources::Surface;
use crate::player::{FRAMES_IN_FLIGHT, Library, Player, Result, unplayed};
use crate::scene::{self, Group, Image, Op, Resource, Scene};
use std::collections::VecDeque;
use wgpu::util::StagingBelt;
use wgpu::*;

/// Of the buffers that take the results of queries.
const QUERY_BYTES: u64 = (QUERY_SET_MAX_QUERIES * QUERY_SIZE) as u64;

struct Loaded<'a> {
    gpu: &'a Wgpu,
    scene: &'a Scene,
    assets: Assets<'a>,
    belt: StagingBelt,
    resolved: Buffer,
    readback: Buffer,
    reading: Option<Reading>,
    in_flight: VecDeque<SubmissionIndex>,
}

#[derive(Clone, Copy)]
enum Reading {
    Pixels(u64),
    Queries(u32),
}

/// Whether a shader may have a second texture or block, or has storage.
fn needs_bindings(scene: &Scene) -> bool {
    let count =
        |group: &Group, kind: fn(&&Resource) -> bool| group.resources.iter().filter(kind).count();
    let is_wide = |group| {
        count(group, |it| matches!(it, Resource::Image(_))) > 1
            || count(group, |it| matches!(it, Resource::Buffer(_))) > 0
                && scene.most_uniform_bytes() > 0
    };
    scene.groups.iter().any(is_wide) || scene.pipelines.iter().any(|pipeline| pipeline.batched)
}

impl Library for Wgpu {
    fn device_name(&self) -> String {
        self.device.adapter_info().name
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        let room = self.device.limits().max_immediate_size;
        if self.style == Style::Immediates && scene.most_uniform_bytes() > room {
            return Ok(None);
        }
        // The ES context stands in only for the scenes that its own may draw wrongly.
        let declines = if needs_bindings(scene) { self.misbinds() } else { self.is_external };
        if declines {
            return Ok(None);
        }
        let side = scene.output.map_or(1, |output| u64::from(scene.images[output].side));
        Ok(Some(Box::new(Loaded {
            gpu: self,
            scene,
            assets: Assets::new(self, scene),
            belt: StagingBelt::new(self.device.clone(), 1 << 20),
            resolved: self
                .buffer(QUERY_BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readback: self.buffer(QUERY_BYTES.max(4 * side * side), BufferUsages::MAP_READ),
            reading: None,
            in_flight: VecDeque::new(),
        })))
    }
}

impl Loaded<'_> {
    /// Writes the frame's uniforms straight into staging memory.
    fn write_uniforms(&mut self, encoder: &mut CommandEncoder, ops: &[Op]) {
        let Some(Uniforms { buffer, alignment, .. }) = &self.assets.uniforms else { return };
        let Some(size) = BufferSize::new(scene::uniform_span(ops, *alignment) as u64) else {
            return;
        };
        let fill = |mut staged: WriteOnly<'_, [u8]>| {
            let mut at = 0;
            for op in ops {
                let stride = op.uniform_shape().1.next_multiple_of(*alignment);
                op.each_uniforms(|bytes| {
                    staged.slice(at..at + bytes.len()).copy_from_slice(bytes);
                    at += stride;
                });
            }
        };
        if self.gpu.style == Style::Belt {
            fill(self.belt.write_buffer(encoder, buffer, 0, size).slice(..));
        } else if let Some(mut staged) = self.gpu.queue.write_buffer_with(buffer, 0, size) {
            fill(staged.slice(..));
        }
    }

    /// Makes a range of textures on each thread, with their groups.
    #[cfg(not(target_arch = "wasm32"))]
    fn load(&mut self, ranges: &[std::ops::Range<usize>]) -> Result<()> {
        let Self { gpu, scene, assets, .. } = &*self;
        let make = |image: usize| {
            let surface = Surface::new(gpu, &scene.images[image]);
            (image, assets.group(image, std::slice::from_ref(&surface), image), surface)
        };
        let made = std::thread::scope(|scope| {
            let start =
                |range: std::ops::Range<usize>| scope.spawn(|| range.map(make).collect::<Vec<_>>());
            let threads: Vec<_> = ranges.iter().cloned().map(start).collect();
            threads.into_iter().map(|thread| thread.join().ok()).collect::<Option<Vec<_>>>()
        });
        for (image, group, surface) in made.ok_or("a loader panicked")?.into_iter().flatten() {
            (self.assets.images[image], self.assets.groups[image].1) = (surface, group);
        }
        Ok(())
    }

    fn encode(
        &mut self,
        encoder: &mut CommandEncoder,
        op: &Op,
        cursor: &mut Cursor<'_>,
    ) -> Result<()> {
        let Self { gpu, assets, .. } = self;
        match *op {
            Op::Pass(ref pass) => assets.pass(encoder, pass, cursor),
            Op::Compute { group, ref uniforms } => {
                assets.compute(encoder, group, uniforms, &mut cursor.offset);
            }
            Op::WriteBuffer { buffer, offset, ref bytes } => {
                let (buffer, offset) = (&assets.buffers[buffer], offset.into());
                match BufferSize::new(bytes.len() as u64) {
                    Some(size) if gpu.style == Style::Belt => {
                        self.belt
                            .write_buffer(encoder, buffer, offset, size)
                            .copy_from_slice(bytes);
                    }
                    _ => gpu.queue.write_buffer(buffer, offset, bytes),
                }
            }
            Op::WriteTexels { image, corner, side, ref bytes } => {
                let to = texels_at(&assets.images[image].texture, corner);
                gpu.queue.write_texture(to, bytes, rows(side), square(side));
            }
            Op::Copy { from, to } => {
                let [from, to] = [from, to].map(|image| &assets.images[image].texture);
                encoder.copy_texture_to_texture(
                    from.as_image_copy(),
                    to.as_image_copy(),
                    from.size(),
                );
            }
            Op::CopyTexels { from, to, side } => {
                let [from, to] =
                    [from, to].map(|(it, at)| texels_at(&assets.images[it].texture, at));
                encoder.copy_texture_to_texture(from, to, square(side));
            }
            Op::CopyBytes { from, to, bytes } => {
                let [from, to] = [from, to].map(|(it, at)| (&assets.buffers[it], at.into()));
                encoder.copy_buffer_to_buffer(from.0, from.1, to.0, to.1, u64::from(bytes));
            }
            Op::Replace { image, side } | Op::Resize { image, side } => {
                assets.images[image] = Surface::new(gpu, &Image::target(side));
                assets.groups[image].1 = assets.group(image, &assets.images, 0);
            }
            #[cfg(not(target_arch = "wasm32"))]
            Op::Load(ref ranges) => self.load(ranges)?,
            Op::Record => assets.record(),
            Op::Read(image) => {
                let from = &assets.images[image].texture;
                let to = TexelCopyBufferInfo { buffer: &self.readback, layout: rows(from.width()) };
                encoder.copy_texture_to_buffer(from.as_image_copy(), to, from.size());
                self.reading = Some(Reading::Pixels(4 * u64::from(from.width()).pow(2)));
            }
            _ => return unplayed(),
        }
        Ok(())
    }

    fn play(&mut self, ops: &[Op], timers: Option<&QuerySet>) -> Result<()> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.write_uniforms(&mut encoder, ops);
        let mut cursor = Cursor { timers: timers.map(|set| (set, 0)), ..Cursor::default() };
        for op in ops {
            self.encode(&mut encoder, op, &mut cursor)?;
        }
        let occlusion = self.assets.queries.as_ref().map(|set| (set, cursor.queries));
        if let Some((set, count @ 1..)) = cursor.timers.or(occlusion) {
            encoder.resolve_query_set(set, 0..count, &self.resolved, 0);
            let bytes = u64::from(count * QUERY_SIZE);
            encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readback, 0, bytes);
            self.reading = Some(Reading::Queries(count));
        }
        if let Some(reading) = self.reading {
            encoder.map_buffer_on_submit(&self.readback, MapMode::Read, ..reading.bytes(), |_| {});
        }
        if self.gpu.style == Style::Belt {
            self.belt.finish_and_recall_on_submit(&encoder);
        }
        self.in_flight.extend(self.gpu.queue.submit([encoder.finish()]));
        Ok(())
    }

    /// Waits for the GPU, and returns what was read.
    fn drain(&mut self) -> Result<Option<Vec<u8>>> {
        self.gpu.device.poll(PollType::wait_indefinitely())?;
        self.take_read()
    }

    fn take_read(&mut self) -> Result<Option<Vec<u8>>> {
        self.in_flight.clear();
        let Some(reading) = self.reading.take() else { return Ok(None) };
        let bytes = self.readback.get_mapped_range(..reading.bytes())?.to_vec();
        self.readback.unmap();
        Ok(Some(bytes))
    }
}

impl Reading {
    fn bytes(self) -> u64 {
        match self {
            Self::Pixels(bytes) => bytes,
            Self::Queries(count) => (count * QUERY_SIZE).into(),
        }
    }
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        if ops.is_empty() {
            self.gpu.queue.submit([]);
            return Ok(());
        }
        self.play(ops, None)
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        let are_queries = matches!(self.reading, Some(Reading::Queries(_)));
        let seen = |bytes: Vec<u8>| bytes.chunks(8).map(|count| (count != [0; 8]).into()).collect();
        Ok(self.drain()?.map(|bytes| if are_queries { seen(bytes) } else { bytes }))
    }

    fn poll(&mut self) -> Result<Option<Vec<u8>>> {
        self.gpu.device.poll(PollType::Poll)?;
        let is_mapped = |it: Reading| self.readback.get_mapped_range(..it.bytes()).is_ok();
        if self.reading.is_some_and(is_mapped) { self.take_read() } else { Ok(None) }
    }

    fn pace(&mut self) -> Result<bool> {
        if self.in_flight.len() > FRAMES_IN_FLIGHT {
            let submission_index = self.in_flight.pop_front();
            self.gpu.device.poll(PollType::Wait { submission_index, timeout: None })?;
        }
        Ok(true)
    }

    fn gpu_time(&mut self, ops: &[Op]) -> Result<Option<f64>> {
        if !self.gpu.has(Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let views = |pass: &scene::Pass| self.scene.images[pass.target].layers;
        let count = 2 * scene::passes(ops).map(views).sum::<u32>();
        let desc = QuerySetDescriptor { label: None, ty: QueryType::Timestamp, count };
        self.play(ops, Some(&self.gpu.device.create_query_set(&desc)))?;
        let times: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(&self.drain()?.unwrap_or_default());
        let ticks: u64 = times.iter().map(|[start, end]| end.saturating_sub(*start)).sum();
        Ok(Some(ticks as f64 * f64::from(self.gpu.queue.get_timestamp_period()) / 1e3))
    }

    fn gpu_bytes(&self) -> Option<u64> {
        Some(self.gpu.device.generate_allocator_report()?.total_allocated_bytes)
    }
}
