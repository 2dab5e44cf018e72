//! The GPU memory behind images: owned, lent by the pool, or not needed yet.

use super::State;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use upright_core::backend::{ImageId, Object};
use upright_core::plan::{Contents, ImageKey, Role};
use upright_core::{ImageDesc, ImageUsage, Result};

#[derive(Clone, Copy, Default)]
pub(crate) struct Backing {
    pub image: Option<Allocated>,
    /// Differs for each image that has had this key; 0 once it is retired.
    pub birth: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Allocated {
    pub id: ImageId,
    pub desc: ImageDesc,
    /// Whether no step has seen it since it was made or recycled.
    pub fresh: bool,
}

#[derive(Default)]
pub(crate) struct Memory {
    /// By [`ImageKey`].
    backings: Vec<Backing>,
    births: u64,
    /// Images that only recorded work still names.
    retired: Vec<ImageKey>,
    /// Idle images with the time of their last use.
    pub pool: FxHashMap<ImageDesc, Vec<(ImageId, u64)>>,
}

impl Memory {
    #[inline]
    pub fn backing(&mut self, key: ImageKey) -> &mut Backing {
        &mut self.backings[key.0 as usize]
    }

    pub fn allocated(&self, key: ImageKey) -> Option<Allocated> {
        self.backings[key.0 as usize].image
    }

    pub fn birth(&self, key: ImageKey) -> u64 {
        self.backings[key.0 as usize].birth
    }

    /// Whether the image of this birth still has its key. Another thread can destroy an image
    /// between its use and the call of `birth`, so 0 matches nothing.
    pub fn still_lives(&self, key: ImageKey, birth: u64) -> bool {
        birth != 0 && self.birth(key) == birth
    }

    pub fn retire(&mut self, key: ImageKey) {
        self.backing(key).birth = 0;
        self.retired.push(key);
    }

    pub fn retired_count(&self) -> usize {
        self.retired.len()
    }

    pub fn remove_retired(&mut self, contents: &mut Contents, dying: &mut Vec<Object>) {
        for key in self.retired.drain(..) {
            contents.remove(key);
            let image = self.backings[key.0 as usize].image.take();
            dying.extend(image.map(|image| Object::Image(image.id)));
        }
    }

    pub fn give_back(&mut self, image: Allocated, clock: u64) {
        self.pool.entry(image.desc).or_default().push((image.id, clock));
    }

    pub fn evict(&mut self, before: u64, dying: &mut Vec<Object>) {
        self.pool.retain(|_, idle| {
            // The newest are taken first, so the oldest gather at the front.
            let aged = idle.iter().take_while(|(_, used)| *used < before).count();
            dying.extend(idle.drain(..aged).map(|(id, _)| Object::Image(id)));
            !idle.is_empty()
        });
    }
}

impl State {
    /// Adds an image; it gets memory when that is first needed, unless some is given.
    pub fn add_image(
        &mut self,
        desc: ImageDesc,
        name: SmolStr,
        role: Role,
        local: bool,
        image: Option<Allocated>,
    ) -> ImageKey {
        let key = self.contents.insert(desc, name, role, local);
        let Memory { backings, births, .. } = &mut self.memory;
        backings.resize(backings.len().max(key.0 as usize + 1), Backing::default());
        *births += 1;
        backings[key.0 as usize] = Backing { image, birth: *births };
        key
    }

    pub fn allocate(&mut self, desc: ImageDesc, name: &str) -> Result<Allocated> {
        let desc = ImageDesc { format: desc.format.stored(), ..desc };
        let id = self.driver.create_image(&desc, name);
        self.has_new_objects = true;
        Ok(Allocated { id: self.note_loss(id)?, desc, fresh: true })
    }

    pub fn borrow_from_pool(&mut self, desc: ImageDesc) -> Result<Allocated> {
        let desc = ImageDesc { format: desc.format.stored(), ..desc };
        match self.memory.pool.get_mut(&desc).and_then(Vec::pop) {
            Some((id, _)) => Ok(Allocated { id, desc, fresh: true }),
            None => self.allocate(desc, "pool"),
        }
    }

    /// The memory of an image. A hidden one stays memoryless until it first must `outlast` a
    /// physical pass; it holds nothing then, so nothing has to move.
    #[inline]
    pub fn memory_of(&mut self, key: ImageKey, outlast: bool) -> Result<&mut Allocated> {
        let suits = |image: &Allocated| !outlast || image.desc.usage != ImageUsage::Transient;
        if !self.memory.backing(key).image.as_ref().is_some_and(suits) {
            self.give_memory(key, outlast)?;
        }
        Ok(self.memory.backing(key).image.as_mut().expect("just given"))
    }

    fn give_memory(&mut self, key: ImageKey, outlast: bool) -> Result<()> {
        let image = &self.contents[key];
        let (mut desc, name, local) = (image.desc, image.name.clone(), image.local);
        if !outlast
            && (image.role == Role::Transient || image.is_hidden() && self.switches.optimize)
        {
            desc.usage = ImageUsage::Transient;
        }
        let new = if local { self.borrow_from_pool(desc) } else { self.allocate(desc, &name) };
        let new = new.map_err(|error| error.within("target", &name))?;
        match self.memory.backing(key).image.replace(new) {
            Some(old) if local => self.memory.give_back(old, self.clock),
            Some(old) => self.dying.push(Object::Image(old.id)),
            None => {}
        }
        Ok(())
    }

    /// Ends a frame-local image's loan.
    pub fn return_to_pool(&mut self, key: ImageKey) {
        if let Some(image) = self.memory.backing(key).image.take() {
            self.memory.give_back(image, self.clock);
        }
    }
}
