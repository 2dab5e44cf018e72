//! On a tiling GPU, each frame writes its picture and moves next to nothing else.

use upright_traffic::vulkan;

#[test]
fn every_frame_stays_on_the_tile() -> upright::Result<()> {
    let rows = vulkan::rows()?;
    assert_eq!(rows.len(), 6);
    assert!(rows.iter().all(|row| (1.0..=1.05).contains(&row.ratio())), "{rows:#?}");
    Ok(())
}
