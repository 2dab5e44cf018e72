use crate::fault::Outcome;
pub fn flatten(_: &mut naga::Module, _: &crate::limits::Budget) -> Outcome {
    Ok(())
}
