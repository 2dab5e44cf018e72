//! A device's column of docs/capabilities.md: lines of `table | row | cell`.

use upright::{Capability, Caps, Format, FormatCaps};

pub fn column(caps: &Caps) -> String {
    let mut lines = vec![format!("Devices | device | {}; {}", caps.device_name, caps.driver)];
    lines.extend(Capability::ALL.iter().map(|&capability| {
        let cell = if caps.has(capability) { "yes" } else { "-" };
        format!("Capabilities | `{capability:?}` | {cell}")
    }));
    macro_rules! limits {
        ($($limit:ident)+) => {
            $(lines.push(format!("Limits | `{}` | {}", stringify!($limit), caps.limits.$limit));)+
        };
    }
    limits!(texture_size volume_size array_layers color_buffers textures uniform_buffers);
    limits!(uniform_block_bytes binding_alignment storage_buffers storage_textures);
    limits!(vertex_attributes varyings workgroup_invocations anisotropy);
    let row = |&format: &Format| format!("Formats | `{format:?}` | {}", uses(caps.format(format)));
    lines.extend(Format::ALL.iter().map(row));
    lines.join("\n")
}

fn uses(can: FormatCaps) -> String {
    let flags = [can.sampleable, can.filterable, can.renderable, can.blendable, can.storage];
    let letters: String =
        "SFRBW".chars().zip(flags).filter(|(_, can)| *can).map(|(l, _)| l).collect();
    match can.sample_counts.checked_ilog2() {
        _ if letters.is_empty() => "-".into(),
        None | Some(0) => letters,
        Some(power) => format!("{letters} {}x", 1 << power),
    }
}
