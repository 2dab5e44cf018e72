//! Draw lists. GL has nothing that stores commands, so a list is a stream that is replayed, less
//! whatever would not change a draw.

use crate::resource::pipeline::Pipelines;

use upright_core::command::{Command, Stream};
use upright_core::step::{Render, Submission};
use upright_core::{MAX_GROUPS, Slab, backend::ListId};

pub(crate) type Lists = Slab<Stream, ListId>;

/// The commands of one render step.
#[derive(Clone, Copy)]
pub(crate) struct Commands<'a> {
    pub submission: &'a Submission,
    pub lists: &'a Lists,
    pub render: &'a Render,
}

impl<'a> Commands<'a> {
    /// Each of them, with a list's own in its place.
    pub fn iter(self) -> impl Iterator<Item = &'a Command> {
        let Self { submission, lists, render } = self;
        let own = submission.spans(render).iter().flat_map(|span| submission.stream.span(span));
        own.flat_map(|command| match *command {
            Command::List(id) => &lists[id].commands[..],
            _ => std::slice::from_ref(command),
        })
    }
}

/// Drops the commands that set what is set already.
pub(crate) fn prune(mut stream: Stream, pipelines: &Pipelines) -> Stream {
    let (mut pipeline, mut groups, mut uniforms) = (None, [None; MAX_GROUPS], None);
    let (mut length, mut runs) = (0, Vec::new());
    let data = &stream.data;
    stream.commands.retain(|command: &Command| match *command {
        Command::Pipeline(id) if pipeline == Some(id) => false,
        Command::Pipeline(id) => {
            (pipeline, groups, uniforms) = (Some(id), [None; MAX_GROUPS], None);
            let stages = &pipelines[id].program.uniforms;
            length = stages.iter().map(|&(_, length)| length).max().unwrap_or(0);
            true
        }
        Command::Bind(index, group) => groups[index as usize].replace(group) != Some(group),
        Command::Uniforms(start) => {
            let values = &data[start as usize..][..length];
            uniforms.replace(values) != Some(values)
        }
        Command::Run(run) => {
            run.group.inspect(|&index| groups[usize::from(index)] = None);
            uniforms = None;
            runs.extend((length > 0).then_some((run, length)));
            true
        }
        _ => true,
    });
    for (run, length) in runs {
        let start = stream.runs[run.index as usize] as usize;
        for at in start + 1..start + stream.items(run).len() {
            let [before, own] = [at - 1, at].map(|at| stream.items[at].uniforms);
            let values = |start: u32| &stream.data[start as usize..][..length];
            if values(before) == values(own) {
                stream.items[at].uniforms = before;
            }
        }
    }
    stream
}
