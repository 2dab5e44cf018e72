//! The validation layer really looks for hazards, and finds none in batched uploads.

use crate::kit::*;
use upright::{Buffer, BufferUsage, Device, Format, Rect, Result, Texture};
use upright_vulkan_shim::Disguise;

fn write_twice_and_read(device: &mut Device) -> Result<Vec<u8>> {
    let buffer = Buffer::zeroed(BufferUsage::VERTEX, 4).build(device)?;
    let mut frame = device.frame();
    buffer.write(&frame, 0, &[1u8, 2, 3])?;
    buffer.write(&frame, 2, &[4u8, 5])?;
    let bytes = frame.read_buffer(&buffer);
    frame.submit()?;
    bytes.wait()
}

#[test]
fn a_deliberate_hazard_is_reported() -> Result<()> {
    let mut device = open(Disguise::default())?;
    assert_eq!(write_twice_and_read(&mut device)?, [1, 2, 4, 5]);
    close(device);

    let mut device = open(Disguise { weak_barriers: true, ..Disguise::default() })?;
    write_twice_and_read(&mut device)?;
    let messages = device.diagnostics().take_messages();
    for hazard in ["SYNC-HAZARD-WRITE-AFTER-WRITE", "SYNC-HAZARD-READ-AFTER-WRITE"] {
        assert!(messages.iter().any(|message| message.starts_with(hazard)), "{messages:?}");
    }
    close(device);
    Ok(())
}

#[test]
fn scattered_and_overlapping_uploads_land_in_order() -> Result<()> {
    const SIDE: usize = 128;
    let mut device = open(Disguise::default())?;
    let buffer = Buffer::zeroed(BufferUsage::VERTEX, (SIDE * SIDE) as u32).build(&device)?;
    let texture =
        Texture::sized(SIDE as u32, SIDE as u32).format(Format::R8).array(2).build(&device)?;
    let (mut bytes, mut layers) =
        (vec![0; SIDE * SIDE], [vec![0; SIDE * SIDE], vec![0; SIDE * SIDE]]);
    let mut frame = device.frame();
    // Enough of them to fill more than one staging chunk.
    for index in 0..1500 {
        let (value, length) = ((index % 251) as u8 + 1, 1 + index * 7 % 90);
        let (x, y, layer) = (index * 37 % (SIDE - length), index * 53 % SIDE, index / 3 % 2);
        let data = vec![value; length];
        buffer.write(&frame, (y * SIDE + x) as u32, &data)?;
        let row = Rect::new(x as i32, y as i32, length as u32, 1);
        texture.layer(layer as u32).rect(row).write(&frame, &data)?;
        bytes[y * SIDE + x..][..length].fill(value);
        layers[layer][y * SIDE + x..][..length].fill(value);
    }
    let read_bytes = frame.read_buffer(&buffer);
    let read_layers = [0, 1].map(|layer| frame.read(texture.layer(layer)));
    frame.submit()?;
    assert!(read_bytes.wait()? == bytes);
    for (read, expected) in read_layers.into_iter().zip(layers) {
        assert!(read.wait()?.bytes() == expected);
    }
    close(device);
    Ok(())
}
