//! The resources that a pass has bound, and the `Bind` commands for them.
//!
//! Most draws bind a `Bindings` whose group needs no more than one table lookup. For the others
//! this matches resources with the shaders, tells the planner what they reach, and finds a group.

use super::buffer::DeferredBind;
use super::recorder::Recorder;
use super::shape::Shape;
use crate::gpu::{BindingsId, PipelineIndex};
use crate::handle::resource::{BoundSet, Resource, textures_of};
use crate::resource::Resources;
use crate::resource::bind_groups::{BindGroups, FastKey, KeptGroup, PlannedEntry};
use crate::resource::matching::{Matcher, Matches};
use crate::resource::pipelines::PipelineSlot;
use upright_core::backend::{GroupId, LayoutId};
use upright_core::command::Command;
use upright_core::plan::Effects;
use upright_core::{MAX_GROUPS, Result, ensure, used};

pub(super) struct Binder {
    /// By group. With `None`, it has what was set one by one, if its bit of `loose` says so.
    pub bound: [Option<BindingsId>; MAX_GROUPS],
    loose: u8,
    /// By group, what the fast path looks for.
    keys: [FastKey; MAX_GROUPS],
    /// Whether a rule that spans groups may apply, so that the fast path is not taken.
    checks_across: bool,
    pass: u64,
}

impl Binder {
    #[inline]
    pub fn new(groups: &mut BindGroups, checks_across: bool) -> Self {
        Self {
            bound: [None; MAX_GROUPS],
            loose: 0,
            keys: [FastKey::NEVER; MAX_GROUPS],
            checks_across,
            pass: groups.next_pass(),
        }
    }

    pub fn reset(&mut self) {
        (self.bound, self.loose) = ([None; MAX_GROUPS], 0);
    }

    /// The planner must hear of every access again.
    pub fn start_span(&mut self, groups: &mut BindGroups) {
        self.pass = groups.next_pass();
    }

    #[inline]
    pub fn switch_pipeline(&mut self, pipeline: &PipelineSlot) {
        self.checks_across |= !pipeline.split_pairs.is_empty();
        self.keys =
            if self.checks_across { [FastKey::NEVER; MAX_GROUPS] } else { pipeline.fast_keys };
    }

    #[inline(always)]
    pub fn fast(&self, groups: &BindGroups, group: usize) -> Option<GroupId> {
        groups.fast(self.bound[group]?, self.keys[group])
    }

    /// A group that needs no other work, and none of whose textures a pass writes.
    #[inline(always)]
    pub fn known(&self, recorder: &mut Recorder, group: usize) -> Option<GroupId> {
        if self.bound[group].is_some() || self.loose & 1 << group == 0 {
            return self.fast(&recorder.resources.groups, group);
        }
        // A list outlives the cache's groups.
        let layout = self.keys[group].layout().filter(|_| !recorder.commands.is_list)?;
        let Recorder { commands, resources, .. } = recorder;
        let pass = (self.pass, &mut commands.recording.accesses);
        resources.groups.loose.find(pass, layout, &commands.loose[group])
    }

    #[inline]
    pub fn set(
        &mut self,
        recorder: &mut Recorder,
        group: u32,
        binding: u32,
        resource: &Resource<'_>,
    ) -> Result<()> {
        let index = group as usize;
        ensure!(index < MAX_GROUPS, OutOfRange, "group {group} is outside 0..{MAX_GROUPS}");
        let set = &mut recorder.commands.loose[index];
        match self.bound[index].take() {
            Some(id) => set.clone_from(&recorder.resources.groups.bindings[id].set),
            None if self.loose & 1 << group == 0 => set.clear(),
            None => {}
        }
        self.loose |= 1 << group;
        resource.put_into(&recorder.gpu.shared, set, binding)
    }

    /// Pushes the `Bind` of a group that the pipeline uses, unless it has become [`known`](Self::known).
    #[inline]
    pub fn bind(
        &mut self,
        recorder: &mut Recorder,
        shape: &Shape,
        pipeline: PipelineIndex,
        group: usize,
    ) -> Result<Effects> {
        let Some(layout) = recorder.resources.pipelines.slots[pipeline].layouts[group] else {
            return Ok(Effects::empty());
        };
        let first_access = recorder.commands.recording.accesses.len();
        if !self.bind_kept(recorder, group, layout) {
            self.match_group(recorder, pipeline, group, layout)?;
        }
        let effects = shape.check_feedback(recorder, first_access)?;
        if self.checks_across {
            self.check_across(recorder, pipeline)?;
        }
        Ok(effects)
    }

    /// False if the group's bindings keep no group for this layout.
    #[inline(always)]
    fn bind_kept(&mut self, recorder: &mut Recorder, group: usize, layout: LayoutId) -> bool {
        let Recorder { resources, commands, .. } = recorder;
        let Some(id) = self.bound[group] else { return false };
        let all = &mut resources.groups.bindings[id].kept;
        let Some(kept) = all.iter_mut().find(|kept| kept.group.layout == layout) else {
            return false;
        };
        if kept.is_restricted {
            self.restrict();
        }
        let is_plain = kept.accesses.is_empty() && !kept.is_restricted;
        if !is_plain || self.checks_across {
            commands.stream.push(Command::Bind(group as u32, kept.group.id));
        }
        if is_plain {
            let kept = kept.group;
            resources.groups.set_fast(id, kept);
        } else if std::mem::replace(&mut kept.reported_in, self.pass) != self.pass {
            commands.recording.accesses.extend_from_slice(&kept.accesses);
        }
        true
    }

    /// Either gives the group's bindings a group to keep and binds that, or pushes a `Bind`
    /// whose group is found at submit.
    #[inline(never)]
    fn match_group(
        &mut self,
        recorder: &mut Recorder,
        pipeline: PipelineIndex,
        group: usize,
        layout: LayoutId,
    ) -> Result<()> {
        let Recorder { gpu, resources, commands, .. } = recorder;
        let (first_entry, first_access) =
            (commands.entries.len(), commands.recording.accesses.len());
        let set = self.set_of(&resources.groups, &commands.loose, group);
        let out = Matches {
            entries: &mut commands.entries,
            accesses: &mut commands.recording.accesses,
            is_initialized: self.bound[group].is_some(),
        };
        let key = resources.groups.layouts.key(layout);
        let is_restricted =
            matcher(gpu.caps(), resources, pipeline).group(group as u32, key, set, out)?;

        let Resources { groups, images, textures, .. } = resources;
        let entries = &commands.entries[first_entry..];
        let is_local = |entry: &PlannedEntry| matches!(entry, PlannedEntry::Image(key, _) if images.contents[*key].local);
        if let Some(id) = self.bound[group].filter(|_| !entries.iter().any(is_local)) {
            used::BINDINGS.require();
            let made = groups.create(gpu, images, layout, entries)?;
            commands.entries.truncate(first_entry);
            let accesses = commands.recording.accesses.drain(first_access..).collect();
            groups.keep(
                gpu,
                id,
                KeptGroup { group: made, accesses, is_restricted, reported_in: 0 },
            );
            self.bind_kept(recorder, group, layout);
            return Ok(());
        }
        if is_restricted {
            self.restrict();
        }

        let set = &commands.loose[group];
        if self.bound[group].is_none()
            && !(self.checks_across || commands.is_list || entries.iter().any(is_local))
            && textures_of(set).all(|id| textures.slots.get(id).is_some_and(|it| !it.tracked))
        {
            let id = groups.cached_now(gpu, images, layout, entries)?;
            commands.entries.truncate(first_entry);
            groups.loose.add(
                (self.pass, &commands.recording.accesses[first_access..]),
                layout,
                set,
                id,
            );
            return Ok(());
        }
        let entries = first_entry as u32..commands.entries.len() as u32;
        commands.deferred_binds.push(DeferredBind {
            command: commands.stream.position(),
            layout,
            entries,
        });
        // The group is filled in at submit.
        commands.stream.push(Command::Bind(group as u32, GroupId(0)));
        Ok(())
    }

    fn restrict(&mut self) {
        (self.checks_across, self.keys) = (true, [FastKey::NEVER; MAX_GROUPS]);
    }

    #[inline(never)]
    fn check_across(&self, recorder: &Recorder, pipeline: PipelineIndex) -> Result<()> {
        let Recorder { gpu, resources, commands, .. } = recorder;
        let matcher = matcher(gpu.caps(), resources, pipeline);
        let sets: [_; MAX_GROUPS] = std::array::from_fn(|group| {
            let key = resources.groups.layouts.key(matcher.pipeline.layouts[group]?);
            Some((key, self.set_of(&resources.groups, &commands.loose, group)))
        });
        matcher.across(&sets)
    }

    fn set_of<'a>(
        &self,
        groups: &'a BindGroups,
        loose: &'a [BoundSet; MAX_GROUPS],
        group: usize,
    ) -> &'a BoundSet {
        static EMPTY: BoundSet = BoundSet::new();
        match self.bound[group] {
            Some(id) => &groups.bindings[id].set,
            None if self.loose & 1 << group != 0 => &loose[group],
            None => &EMPTY,
        }
    }
}

fn matcher<'a>(
    caps: &'a upright_core::Caps,
    resources: &'a Resources,
    pipeline: PipelineIndex,
) -> Matcher<'a> {
    let Resources { textures, images, pipelines, .. } = resources;
    Matcher { caps, textures, contents: &images.contents, pipeline: &pipelines.slots[pipeline] }
}
