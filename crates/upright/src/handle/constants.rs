//! The values that a pipeline gives its shaders' overrides.

use super::pipeline_key::Entry;
use smol_str::SmolStr;
use upright_core::{Result, ensure};

type Values = [(SmolStr, f64)];

#[derive(Clone, Debug)]
pub(crate) struct Constants {
    values: Vec<(SmolStr, f64)>,
    /// The first value brings the code that edits shaders, so a program that sets none lacks it.
    apply: fn(&mut [Entry], &Values) -> Result<()>,
}

impl Default for Constants {
    fn default() -> Self {
        let apply =
            |stages: &mut [Entry], _: &Values| stages.iter().try_for_each(Entry::check_defaults);
        Self { values: Vec::new(), apply }
    }
}

impl Constants {
    pub fn set(&mut self, name: &str, value: f64) {
        self.values.push((name.into(), value));
        self.apply = specialize;
    }

    /// Leaves the stages ready to be linked.
    pub fn apply(&self, stages: &mut [Entry]) -> Result<()> {
        (self.apply)(stages, &self.values)
    }
}

fn specialize(stages: &mut [Entry], values: &Values) -> Result<()> {
    for (name, _) in values {
        let mut declared = stages.iter().flat_map(|entry| &entry.shader.module.overrides);
        ensure!(
            declared.any(|it| it.is_named(name)),
            Shader,
            "its shaders have no override or specialisation constant \"{name}\""
        );
    }
    stages.iter_mut().try_for_each(|entry| entry.specialize(values))
}
