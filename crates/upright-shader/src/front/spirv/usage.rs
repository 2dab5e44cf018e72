//! What SPIR-V tells only by use and naga needs in a variable's type: which textures and samplers
//! compare, and which integers are atomic.

use super::declarations::{Declarations, WHOLE};
use crate::fault::Outcome;
use crate::limits::Budget;
use spirv::Op;
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct Usage {
    pub compared: HashSet<u32>,
    /// Per variable, the indices that lead to each integer that is used atomically. Empty for a
    /// storage texture.
    pub atomics: HashMap<u32, BTreeSet<Vec<u32>>>,
}

/// Per pointer or handle, each id that it may be made from, with the indices that lead from there.
type Origins<'a> = HashMap<u32, Vec<(u32, &'a [u32])>>;

impl Usage {
    pub fn new(module: &Declarations, budget: &Budget) -> Outcome<Self> {
        use Op::*;
        let (mut origins, mut compared, mut atomic) = (Origins::new(), Vec::new(), Vec::new());
        for instruction in module.functions.values().flat_map(|function| function.instructions()) {
            let mut made = |id, from, indices| origins.entry(id).or_default().push((from, indices));
            match instruction.parts() {
                (AccessChain | InBoundsAccessChain, &[_, id, base, ref indices @ ..]) => {
                    made(id, base, indices)
                }
                (Load | CopyObject | Image | ImageTexelPointer, &[_, id, from, ..]) => {
                    made(id, from, &[])
                }
                (SampledImage, &[_, id, image, sampler]) => {
                    [image, sampler].into_iter().for_each(|from| made(id, from, &[]))
                }
                (FunctionCall, [_, _, callee, arguments @ ..]) => {
                    let parameters = module.functions.get(callee).map(|callee| &callee.parameters);
                    for (&(_, id), &from) in parameters.into_iter().flatten().zip(arguments) {
                        made(id, from, &[]);
                    }
                }
                (AtomicStore, &[pointer, ..]) => atomic.push(pointer),
                (op, &[_, _, pointer, ..]) if is_atomic(op) => atomic.push(pointer),
                (op, &[_, _, image, ..]) if compares(dense(op)) => compared.push(image),
                _ => {}
            }
        }
        let mut usage = Self::default();
        usage.compared.extend(roots(module, &origins, compared, budget)?.iter().map(|root| root.0));
        for (variable, path) in roots(module, &origins, atomic, budget)? {
            usage.atomics.entry(variable).or_default().insert(path);
        }
        Ok(usage)
    }
}

pub fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
}

/// The plain instruction for one that also tells whether its texels are in memory.
pub fn dense(op: Op) -> Op {
    use Op::*;
    match op {
        ImageSparseSampleImplicitLod => ImageSampleImplicitLod,
        ImageSparseSampleExplicitLod => ImageSampleExplicitLod,
        ImageSparseSampleDrefImplicitLod => ImageSampleDrefImplicitLod,
        ImageSparseSampleDrefExplicitLod => ImageSampleDrefExplicitLod,
        ImageSparseFetch => ImageFetch,
        ImageSparseGather => ImageGather,
        ImageSparseDrefGather => ImageDrefGather,
        ImageSparseRead => ImageRead,
        other => other,
    }
}

pub fn compares(op: Op) -> bool {
    use Op::*;
    matches!(op, ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather)
        || matches!(op, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod)
}

/// The variables that these ids may come from, each with its constant indices.
fn roots(
    module: &Declarations,
    origins: &Origins,
    ids: Vec<u32>,
    budget: &Budget,
) -> Outcome<Vec<(u32, Vec<u32>)>> {
    let mut pending = Vec::from_iter(ids.into_iter().map(|id| (id, Vec::new())));
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some((id, path)) = pending.pop() {
        budget.spend(16 + path.len())?;
        if !seen.insert((id, path.clone())) {
            continue;
        }
        for &(from, indices) in origins.get(&id).into_iter().flatten() {
            let indices = indices.iter().map(|&index| module.literal(index).unwrap_or(WHOLE));
            pending.push((from, indices.chain(path.iter().copied()).collect()));
        }
        if module.variable(id).is_some() {
            found.push((id, path));
        }
    }
    Ok(found)
}
