//! The recorder's bindings, where no shortcut applies: checks, tracking and late groups.

use super::frame::LateGroup;
use super::recorder::{NONE, Recorder};
use crate::device::State;
use crate::device::handle::check_device;
use crate::resource::{BoundSet, Groups, Matcher, Shortcut, Wanted, Watched};
use crate::{Bindings, Resource};
use upright_core::backend::{GroupId, Object};
use upright_core::command::Command;
use upright_core::plan::{Access, part_of};
use upright_core::{MAX_GROUPS, Result, ensure};

/// In place of a slot: the group's resources were set one by one.
const LOOSE: u32 = NONE - 1;

impl Recorder<'_> {
    #[inline(always)]
    pub fn bind(&mut self, bindings: &Bindings) {
        if bindings.device != self.device {
            return self.refuse_bindings(bindings);
        }
        let group = bindings.group as usize % MAX_GROUPS;
        if std::mem::replace(&mut self.groups[group], bindings.slot) == bindings.slot {
            return;
        }
        match self.shortcut(group) {
            Some(id) if self.fresh.bind.is_none() => {
                (self.fresh.bind, self.fresh_group) = (Some(group as u8), id);
            }
            _ => self.dirty |= 1 << group,
        }
    }

    #[cold]
    fn refuse_bindings(&mut self, bindings: &Bindings) {
        self.attempt(check_device(bindings.device, self.device, "a group of bindings", "Untitled"));
    }

    pub fn set(&mut self, group: u32, binding: u32, resource: &Resource<'_>) -> Result<()> {
        let index = group as usize;
        ensure!(index < MAX_GROUPS, OutOfRange, "group {group} is outside 0..{MAX_GROUPS}");
        let mut set = std::mem::take(&mut self.state.frame.loose[index]);
        match std::mem::replace(&mut self.groups[index], LOOSE) {
            LOOSE => {}
            NONE => set.clear(),
            slot => set.clone_from(&self.state.groups.slots[slot].set),
        }
        let put = resource.put_into(self.state, &mut set, binding);
        self.state.frame.loose[index] = set;
        self.dirty |= 1 << group;
        put
    }

    pub fn choose_keys(&mut self) {
        let layouts = self.state.pipelines.slots[self.pipeline].layouts;
        self.keys = if self.careful {
            [Groups::NO_SHORTCUT; MAX_GROUPS]
        } else {
            layouts.map(|layout| self.state.groups.shortcut_key(layout))
        };
    }

    #[inline(never)]
    pub fn bind_slowly(&mut self, group: usize) -> bool {
        let bound = self.emit_bind(group).and_then(|()| self.check_across());
        self.attempt(bound);
        self.error.is_none()
    }

    fn emit_bind(&mut self, group: usize) -> Result<()> {
        self.state.notice_destruction();
        let (slot, layout) =
            (self.groups[group], self.state.pipelines.slots[self.pipeline].layouts[group]);
        let (pass, epoch) = (self.state.groups.pass, self.state.groups.epoch);
        if slot < LOOSE {
            let bindings = &self.state.groups.slots[slot];
            if let Some(&(.., id)) =
                bindings.owned.iter().find(|owned| (owned.0, owned.1) == (layout, epoch))
            {
                self.emit_owned(group, layout, id);
                return Ok(());
            }
            let is_current = |watched: &Watched| {
                let lives = |(access, birth): &(Access, u64)| {
                    self.state.memory.birth(access.image) == *birth
                };
                watched.layout == layout && watched.accesses.iter().all(lives)
            };
            if let Some(index) = bindings.watched.iter().position(is_current) {
                return self.emit_watched(group, index);
            }
            let (used_in, used_as, late) = bindings.last_use;
            if (used_in, used_as) == (pass, layout) {
                self.emit_late(group, late);
                return Ok(());
            }
        }
        let State { caps, textures, contents, pipelines, groups, frame, recording, .. } =
            &mut *self.state;
        let (first_entry, first_access) = (frame.wanted.len(), recording.accesses.len());
        let set = set_of(groups, &frame.loose, group, slot);
        let matcher =
            Matcher { caps, textures, contents, pipeline: &pipelines.slots[self.pipeline] };
        let matched = matcher.group(
            group as u32,
            &groups.layouts[layout as usize].key,
            set,
            &mut frame.wanted,
            &mut recording.accesses,
        )?;
        if slot < LOOSE && !matched.tracked && !matched.ranged {
            recording.accesses.truncate(first_access);
            let id = self.state.own_group(slot, layout, first_entry)?;
            self.emit_owned(group, layout, id);
            return Ok(());
        }
        let accesses = &recording.accesses[first_access..];
        if slot < LOOSE && !accesses.iter().any(|access| contents[access.image].local) {
            let index =
                self.state.watch(slot, layout, first_entry, first_access, matched.ranged)?;
            return self.emit_watched(group, index);
        }
        let late = frame.late.len() as u32;
        frame
            .late
            .push(LateGroup { layout, entries: first_entry as u32..frame.wanted.len() as u32 });
        if slot < LOOSE {
            groups.slots[slot].last_use = (pass, layout, late);
        }
        self.check_accesses(first_access, matched.ranged)?;
        self.emit_late(group, late);
        Ok(())
    }

    /// Checks the accesses from `first` on, which one group has just brought.
    #[inline]
    fn check_accesses(&mut self, first: usize, ranged: bool) -> Result<()> {
        if ranged && !self.careful {
            self.careful = true;
            self.choose_keys();
        }
        self.check_feedback(&self.state.recording.accesses[first..])
    }

    #[inline]
    fn emit_watched(&mut self, group: usize, index: usize) -> Result<()> {
        let State { groups, recording, .. } = &mut *self.state;
        let watched = &mut groups.slots[self.groups[group]].watched[index];
        let (id, ranged, first) = (watched.group, watched.ranged, recording.accesses.len());
        if std::mem::replace(&mut watched.noted_in, groups.pass) != groups.pass {
            recording.accesses.extend(watched.accesses.iter().map(|(access, _)| access.clone()));
            self.check_accesses(first, ranged)?;
        }
        self.push(Command::Bind(group as u32, id));
        Ok(())
    }

    fn emit_owned(&mut self, group: usize, layout: u32, id: GroupId) {
        let groups = &mut self.state.groups;
        groups.shortcuts[self.groups[group] as usize] =
            Shortcut { key: groups.shortcut_key(layout), group: id };
        self.push(Command::Bind(group as u32, id));
    }

    fn emit_late(&mut self, group: usize, late: u32) {
        self.state.frame.late_binds.push((self.state.submission.stream.position(), late));
        self.push(Command::Bind(group as u32, GroupId(NONE)));
    }

    fn check_across(&self) -> Result<()> {
        if !self.careful {
            return Ok(());
        }
        let State { caps, textures, contents, pipelines, groups, frame, .. } = &*self.state;
        let pipeline = &pipelines.slots[self.pipeline];
        let sets: [_; MAX_GROUPS] = std::array::from_fn(|group| {
            let layout = groups.layouts.get(pipeline.layouts[group] as usize)?;
            Some((&layout.key, set_of(groups, &frame.loose, group, self.groups[group])))
        });
        Matcher { caps, textures, contents, pipeline }.across(&sets)
    }

    pub fn check_feedback(&self, accesses: &[Access]) -> Result<()> {
        let attachments = part_of(&self.state.recording.attachments, &self.shape.attachments);
        for access in accesses {
            for attachment in attachments {
                let (drawn, result) = (attachment.part, attachment.result());
                let part = if access.covers(drawn) { drawn } else { result };
                ensure!(
                    !access.covers(part),
                    Feedback,
                    "it samples mip level {} of texture \"{}\" and also draws or resolves into it; \
                     bind other levels, or draw into another target",
                    part.level,
                    self.state.contents[part.image].name
                );
            }
        }
        Ok(())
    }
}

fn set_of<'a>(
    groups: &'a Groups,
    loose: &'a [BoundSet; MAX_GROUPS],
    group: usize,
    slot: u32,
) -> &'a BoundSet {
    static EMPTY: BoundSet = BoundSet::new();
    match slot {
        NONE => &EMPTY,
        LOOSE => &loose[group],
        slot => &groups.slots[slot].set,
    }
}

impl State {
    /// The bindings' own group for a layout. Takes the wanted entries from `first` on.
    fn own_group(&mut self, slot: u32, layout: u32, first: usize) -> Result<GroupId> {
        let (wanted, epoch) = (self.frame.wanted.split_off(first), self.groups.epoch);
        if let Some(owned) =
            self.groups.slots[slot].owned.iter_mut().find(|owned| owned.0 == layout)
        {
            owned.1 = epoch;
            return Ok(owned.2);
        }
        let id = self.create_group(layout, &wanted)?;
        self.groups.slots[slot].owned.push((layout, epoch, id));
        Ok(id)
    }

    /// Makes the bindings' watched group for a layout, in place of any stale one, and returns its
    /// index. Takes the wanted entries and the accesses from these on.
    fn watch(
        &mut self,
        slot: u32,
        layout: u32,
        first_entry: usize,
        first_access: usize,
        ranged: bool,
    ) -> Result<usize> {
        let wanted = self.frame.wanted.split_off(first_entry);
        let group = self.create_group(layout, &wanted)?;
        let born = |access: Access| {
            let birth = self.memory.birth(access.image);
            (access, birth)
        };
        let accesses = self.recording.accesses.drain(first_access..).map(born).collect();
        let all = &mut self.groups.slots[slot].watched;
        let stale = all.extract_if(.., |watched| watched.layout == layout);
        self.dying.extend(stale.map(|watched| Object::Group(watched.group)));
        all.push(Watched { layout, group, accesses, ranged, noted_in: 0 });
        Ok(all.len() - 1)
    }

    pub(super) fn create_group(&mut self, layout: u32, wanted: &[Wanted]) -> Result<GroupId> {
        let entry = |wanted: &Wanted| wanted.entry(|key| Ok(self.memory_of(key, true)?.id));
        let entries = wanted.iter().map(entry).collect::<Result<Vec<_>>>()?;
        let id = self.driver.create_group(self.groups.layouts[layout as usize].id, &entries);
        self.note_loss(id)
    }
}
