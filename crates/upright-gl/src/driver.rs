//! The backend contract. Each call makes the context current, then goes to the file that owns it.

use crate::{Gl, NATIVE, list, readback::Read, sampler};
use std::rc::Rc;
use upright_core::backend::*;
use upright_core::shader::BindingKind;
use upright_core::step::{Submission, Upload};
use upright_core::{BufferUsage, Caps, ImageDesc, Result, SamplerDesc};

impl Gl {
    /// Makes the context current, for calls that need and change none of its state.
    pub(crate) fn reach(&mut self) -> Result<()> {
        self.api.check_alive()?;
        if self.context.make_current() { Ok(()) } else { Err(self.api.lose()) }
    }

    fn enter(&mut self) -> Result<()> {
        self.reach()?;
        if self.context.changed_hands() || self.shared {
            self.take_from_host();
        }
        Ok(())
    }

    /// Runs `work` with the context current and in the state that the cache says.
    #[inline]
    pub(crate) fn with<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.enter()?;
        let result = work(self);
        self.leave();
        result
    }

    fn leave(&mut self) {
        if self.shared && self.api.check_alive().is_ok() {
            self.return_to_host();
        }
    }
}

impl Driver for Gl {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn create_image(&mut self, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        self.with(|gl| gl.new_image(desc, name))
    }

    fn create_buffer(
        &mut self,
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        contents: &[u8],
        name: &str,
    ) -> Result<()> {
        self.with(|gl| gl.new_buffer(id, size, usage, contents, name))
    }

    fn create_sampler(&mut self, id: SamplerId, desc: &SamplerDesc) -> Result<()> {
        self.reach()?;
        let sampler = sampler::new(&self.api, desc, self.caps.limits.anisotropy)?;
        self.samplers.insert(id.0, sampler);
        Ok(())
    }

    fn create_layout(&mut self, bindings: &[(u32, BindingKind, u32)], _: bool) -> Result<LayoutId> {
        self.api.check_alive()?;
        self.layouts.push(bindings.iter().map(|&(number, ..)| number).collect());
        Ok(LayoutId(self.layouts.len() as u32 - 1))
    }

    fn create_group(&mut self, _: LayoutId, entries: &[Entry]) -> Result<GroupId> {
        self.api.check_alive()?;
        Ok(self.new_group(entries))
    }

    fn create_program(&mut self, desc: &ProgramDesc<'_>) -> Result<ProgramId> {
        self.api.check_alive()?;
        self.new_program(desc)
    }

    fn create_pipeline(&mut self, desc: &PipelineDesc<'_>) -> Result<PipelineId> {
        self.with(|gl| gl.new_pipeline(desc))
    }

    fn is_pipeline_ready(&mut self, _: PipelineId, _: bool) -> Result<bool> {
        Ok(true)
    }

    fn create_compute_pipeline(
        &mut self,
        program: ProgramId,
        _: &str,
        _: bool,
    ) -> Result<PipelineId> {
        self.with(|gl| gl.new_compute_pipeline(program))
    }

    fn create_list(&mut self, desc: ListDesc) -> Result<ListId> {
        self.api.check_alive()?;
        Ok(ListId(self.lists.insert(list::prune(desc.stream, &self.pipelines))))
    }

    fn create_read(&mut self, bytes: u32) -> Result<ReadId> {
        self.api.check_alive()?;
        Ok(ReadId(self.reads.slots.insert(Read::new(bytes))))
    }

    fn create_surface(&mut self, window: Rc<dyn Window>) -> Result<SurfaceId> {
        self.with(|gl| gl.new_surface(window))
    }

    fn destroy(&mut self, object: Object) {
        match object {
            Object::Group(id) => return drop(self.groups.remove(id.0)),
            Object::Pipeline(id) => return drop(self.pipelines.remove(id.0)),
            Object::List(id) => return drop(self.lists.remove(id.0)),
            Object::Layout(_) => return,
            _ => {}
        }
        // If this fails the context is lost, and what follows only frees our own records.
        _ = self.enter();
        match object {
            Object::Image(id) => self.destroy_image(id),
            Object::Buffer(id) => self.destroy_buffer(id),
            Object::Sampler(id) => {
                let sampler = self.samplers.remove(id.0).expect("a live sampler");
                self.state.forget_sampler(sampler);
                self.api.delete_sampler(sampler);
            }
            Object::Program(id) => self.destroy_program(id),
            Object::Read(id) => self.destroy_read(id),
            Object::Surface(id) => self.context.destroy_surface(self.surfaces.remove(id.0)),
            Object::Group(_) | Object::Pipeline(_) | Object::List(_) | Object::Layout(_) => {}
        }
        self.leave();
    }

    fn trim(&mut self, trim: upright_core::Trim) {
        if trim != upright_core::Trim::All {
            return;
        }
        self.staging.trim();
        if NATIVE {
            _ = self.with(|gl| {
                gl.age_transit(u64::MAX);
                Ok(())
            });
        }
    }

    fn fit_surface(&mut self, id: SurfaceId, wanted: [u32; 2], vsync: bool) -> Result<[u32; 2]> {
        self.reach()?;
        if wanted.contains(&0) {
            return Ok(wanted);
        }
        Ok(self.context.fit(&mut self.surfaces[id.0], wanted, vsync))
    }

    fn stage(&mut self, to: &Upload, bytes: &[u8], may_write_now: bool) -> Result<Option<Staged>> {
        self.stage_or_write(to, bytes, may_write_now)
    }

    fn submit(&mut self, submission: &Submission) -> Result<u64> {
        self.with(|gl| gl.run(submission))
    }

    fn completed(&mut self) -> Result<u64> {
        self.poll()
    }

    fn wait(&mut self, serial: u64) -> Result<()> {
        self.block(serial)
    }

    fn read(&mut self, id: ReadId) -> Result<Vec<u8>> {
        self.with(|gl| gl.fetch(id))
    }

    fn timings(&mut self, serial: u64, nanoseconds: &mut Vec<u64>) -> bool {
        self.reach().is_ok() && self.timers.collect(&self.api, serial, nanoseconds)
    }

    #[cfg(target_arch = "wasm32")]
    fn wake_soon(&self, waker: &std::task::Waker) {
        crate::platform::wake_soon(waker.clone());
    }

    fn image_bytes(&self, _: ImageId) -> Option<u64> {
        None
    }

    fn usage(&self) -> DriverUsage {
        self.api.usage()
    }

    fn pipeline_cache(&mut self) -> Result<Vec<u8>> {
        self.reach()?;
        Ok(if NATIVE && self.api.features.binaries { self.save_binaries() } else { Vec::new() })
    }

    fn take_messages(&mut self) -> Vec<String> {
        // In a shared context, errors are collected before the host can add its own.
        if !self.shared && self.api.messages.is_some() && self.reach().is_ok() {
            self.api.note_errors();
        }
        self.api.take_messages()
    }
}
