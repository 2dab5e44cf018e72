//! Fills in what recorded commands left open: per-frame bind groups and indirect arguments.

use super::indirect;
use super::lowering::Lowering;
use std::ops::Range;
use upright_core::command::Command;
use upright_core::{Capability, Result};

/// Spans come in the order of their recording, but for those of dropped passes.
#[inline(always)]
pub(super) fn bind<'a>(
    cx: &mut Lowering<'_>,
    spans: impl IntoIterator<Item = &'a Range<u32>>,
) -> Result<()> {
    if cx.next_bind == cx.commands.deferred_binds.len() {
        return Ok(());
    }
    spans.into_iter().try_for_each(|commands| find_groups(cx, commands))
}

#[inline(always)]
pub(super) fn clamp(cx: &mut Lowering<'_>, commands: &Range<u32>) -> Result<()> {
    if Capability::Compute.is_possible() && cx.next_indirect < cx.commands.indirect.len() {
        indirect::clamp(cx, commands)
    } else {
        Ok(())
    }
}

fn find_groups(cx: &mut Lowering<'_>, commands: &Range<u32>) -> Result<()> {
    while let Some(bind) =
        cx.commands.deferred_binds.get(cx.next_bind).filter(|bind| bind.command < commands.end)
    {
        let (command, layout, planned) = (bind.command, bind.layout, bind.entries.clone());
        cx.next_bind += 1;
        if command < commands.start {
            continue;
        }
        cx.entries.clear();
        for index in planned {
            let entry =
                cx.commands.entries[index as usize].resolve(|key| Ok(cx.image(key, true)?.0))?;
            cx.entries.push(entry);
        }
        if let Command::Bind(_, group) = &mut cx.submission.stream.commands[command as usize] {
            *group = cx.resources.groups.cached(cx.gpu, layout, cx.entries)?;
        }
    }
    Ok(())
}
