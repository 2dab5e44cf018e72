//! What a tiling GPU would move for a sequence of GL calls. It calls nothing itself.
//!
//! A pass starts with the first clear or draw in a framebuffer. It ends at another framebuffer, a
//! change of draw buffers, a blit, a read or a flush. It loads each attachment that holds something
//! and is neither cleared nor invalidated before the first draw, and stores each that is not
//! invalidated after the last. A blit reads its source and writes its target.

use std::collections::{HashMap, HashSet};
use upright::gl::glow;

/// A texture or renderbuffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Image {
    Texture(u32),
    Renderbuffer(u32),
}

#[derive(Default)]
struct Pass {
    has_drawn: bool,
    sampled: HashSet<Image>,
    /// What it has written, and must store.
    dirty: HashSet<Image>,
}

#[derive(Default)]
pub struct Tiler {
    pub bytes: u64,
    pub draw_framebuffer: u32,
    pub read_framebuffer: u32,
    pub renderbuffer: u32,
    pub program: u32,
    pub unit: u32,
    /// By unit.
    pub textures: HashMap<u32, u32>,
    /// The units that each program samples.
    pub sampled_units: HashMap<u32, Vec<u32>>,
    sizes: HashMap<Image, u64>,
    /// By framebuffer and attachment point.
    attachments: HashMap<(u32, u32), Image>,
    /// The images whose memory holds something.
    defined: HashSet<Image>,
    pass: Pass,
}

/// Depth and stencil count as one attachment.
fn point_of(point: u32) -> u32 {
    if point == glow::DEPTH_STENCIL_ATTACHMENT { glow::DEPTH_ATTACHMENT } else { point }
}

impl Tiler {
    pub fn bound_texture(&self) -> Image {
        Image::Texture(self.textures[&self.unit])
    }

    pub fn allocate(&mut self, image: Image, format: u32, width: i32, height: i32, samples: i32) {
        let texel = match format {
            glow::RGBA16F => 8,
            glow::RGBA8 | glow::SRGB8_ALPHA8 | glow::RGB10_A2 | glow::DEPTH_COMPONENT32F => 4,
            _ => panic!("the size of format {format:#x} is not known"),
        };
        self.sizes.insert(image, texel * (width * height * samples.max(1)) as u64);
        self.defined.remove(&image);
    }

    /// To the draw framebuffer. A texture whose samples only the tiles hold counts as itself.
    pub fn attach(&mut self, point: u32, image: Image) {
        self.attachments.insert((self.draw_framebuffer, point_of(point)), image);
    }

    pub fn delete_framebuffer(&mut self, framebuffer: u32) {
        self.attachments.retain(|(of, _), _| *of != framebuffer);
    }

    pub fn bind_framebuffer(&mut self, target: u32, framebuffer: u32) {
        if target != glow::READ_FRAMEBUFFER && self.draw_framebuffer != framebuffer {
            self.end_pass();
            self.draw_framebuffer = framebuffer;
        }
        if target != glow::DRAW_FRAMEBUFFER {
            self.read_framebuffer = framebuffer;
        }
    }

    pub fn clear(&mut self, point: u32) {
        self.pass.dirty.extend(self.attachments.get(&(self.draw_framebuffer, point)));
    }

    pub fn draw(&mut self) {
        for (_, &image) in self.attachments.iter().filter(|it| it.0.0 == self.draw_framebuffer) {
            let is_cleared = !self.pass.dirty.insert(image);
            if !self.pass.has_drawn && !is_cleared && self.defined.contains(&image) {
                self.bytes += self.sizes[&image];
            }
        }
        self.pass.has_drawn = true;
        for unit in self.sampled_units.get(&self.program).into_iter().flatten() {
            let image = Image::Texture(self.textures[unit]);
            if self.pass.sampled.insert(image) {
                self.bytes += self.sizes[&image];
            }
        }
    }

    pub fn invalidate(&mut self, target: u32, points: &[u32]) {
        let is_read = target == glow::READ_FRAMEBUFFER;
        let framebuffer = if is_read { self.read_framebuffer } else { self.draw_framebuffer };
        for image in points.iter().filter_map(|&point| self.attachments.get(&(framebuffer, point)))
        {
            self.pass.dirty.remove(image);
            self.defined.remove(image);
        }
    }

    /// Of the first colour, or else of the depth.
    pub fn blit(&mut self, bits: u32) {
        self.end_pass();
        let is_color = bits == glow::COLOR_BUFFER_BIT;
        let point = if is_color { glow::COLOR_ATTACHMENT0 } else { glow::DEPTH_ATTACHMENT };
        let [from, to] =
            [self.read_framebuffer, self.draw_framebuffer].map(|it| self.attachments[&(it, point)]);
        self.bytes += self.sizes[&from] + self.sizes[&to];
        self.defined.insert(to);
    }

    pub fn end_pass(&mut self) {
        for image in std::mem::take(&mut self.pass).dirty {
            self.bytes += self.sizes[&image];
            self.defined.insert(image);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loads_stores_samples_and_blits_each_count() {
        let (mut gpu, color) = (Tiler::default(), glow::COLOR_ATTACHMENT0);
        for (name, samples) in [(1, 4), (2, 1)] {
            gpu.allocate(Image::Texture(name), glow::RGBA8, 1, 1, samples);
            gpu.bind_framebuffer(glow::FRAMEBUFFER, name);
            gpu.attach(color, Image::Texture(name));
        }
        let mut count = |work: &dyn Fn(&mut Tiler)| {
            gpu.bind_framebuffer(glow::FRAMEBUFFER, 1);
            work(&mut gpu);
            gpu.end_pass();
            std::mem::take(&mut gpu.bytes)
        };
        assert_eq!(count(&Tiler::draw), 16, "a store");
        assert_eq!(count(&Tiler::draw), 32, "a load too");
        let resolved = count(&|gpu| {
            gpu.clear(color);
            gpu.draw();
            gpu.bind_framebuffer(glow::DRAW_FRAMEBUFFER, 2);
            gpu.blit(glow::COLOR_BUFFER_BIT);
            gpu.invalidate(glow::READ_FRAMEBUFFER, &[color]);
        });
        assert_eq!(resolved, 16 + 16 + 4);
        let sampled = count(&|gpu| {
            (gpu.textures, gpu.sampled_units) = ([(3, 2)].into(), [(0, vec![3])].into());
            gpu.draw();
            gpu.draw();
            gpu.invalidate(glow::DRAW_FRAMEBUFFER, &[color]);
        });
        assert_eq!(sampled, 4);
    }
}
